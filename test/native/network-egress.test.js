import { createSocket } from "node:dgram";
import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { serveTcp } from "../core/net/fixture.js";
import { CLOSED_MODES, MODES, setUpProbes } from "./network-probes.js";

const ERRNO = expect.stringMatching(/^E[A-Z]+$/);

/** Notes what each connection sent; one that sent nothing is an empty string. */
async function tcpListener(host) {
  const heard = [];
  const { port } = await serveTcp((socket) => {
    const at = heard.push("") - 1;
    socket.on("data", (chunk) => (heard[at] += chunk));
  }, host);
  return { port, heard };
}

async function udpListener() {
  const heard = [];
  const socket = createSocket("udp4", (message) => heard.push(String(message)));
  await once(socket.bind(0, "127.0.0.1"), "listening");
  onTestFinished(() => socket.close());
  return { port: socket.address().port, heard };
}

// Where a kernel lacks MPTCP or Fast Open, these fall back to TCP as real programs do, so the control still arrives.
const TCP_WAYS = `
def mptcp():
    try: s = socket(AF_INET, SOCK_STREAM, 262)
    except OSError: s = socket()
    s.connect(there); s.send(who)
def fast_open(call):
    try: call(socket())
    except OSError as error:
        if error.errno != errno.EOPNOTSUPP: raise
        send(there)
def fast_open_connect():
    s = socket()
    try: s.setsockopt(IPPROTO_TCP, 30, 1)
    except OSError: pass
    s.connect(there); s.send(who)
def connect_again():
    own = server(("127.0.0.1", 0)); s = socket(); s.connect(own.getsockname())
    ctypes.CDLL(None).connect(s.fileno(), bytes(16), 16)
    s.connect(there); s.send(who)
attempt(lambda: send(there))
attempt(lambda: send(("::ffff:127.0.0.1", there[1]), AF_INET6))
attempt(lambda: send(("0.0.0.0", there[1])))
attempt(mptcp)
attempt(lambda: fast_open(lambda s: s.sendto(who, MSG_FASTOPEN, there)))
attempt(lambda: fast_open(lambda s: s.sendmsg([who], [], MSG_FASTOPEN, there)))
attempt(fast_open_connect)
attempt(connect_again)
`;

const UDP_WAYS = `
attempt(lambda: send(there, AF_INET, SOCK_DGRAM))
attempt(lambda: socket(AF_INET, SOCK_DGRAM).sendto(who, there) and None)
attempt(lambda: socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, IPPROTO_UDP).sendmsg([who], [], 0, there) and None)
attempt(lambda: socket(AF_INET6, SOCK_DGRAM).sendto(who, ("::ffff:127.0.0.1", there[1])) and None)
`;

describe.each(CLOSED_MODES)("under network %s", (mode) => {
  test.each([
    ["TCP, MPTCP or Fast Open", tcpListener, TCP_WAYS, 8],
    ["UDP, which DNS uses,", udpListener, UDP_WAYS, 4],
  ])("no kind of %s reaches a service outside", async (_, listen, ways, count) => {
    const { port, heard } = await listen();
    const { inside, outside } = await setUpProbes({ network: MODES[mode] });
    const code = `there = ("127.0.0.1", ${port})${ways}`;
    expect((await inside(code)).said).toEqual(Array(count).fill(ERRNO));
    expect(await outside(code)).toEqual(Array(count).fill("ok"));
    await expect.poll(() => heard).toEqual(Array(count).fill("control"));
  });

  test("raw, packet, ping, SCTP and vsock sockets cannot be made, and TCP sockets can", async () => {
    const { inside } = await setUpProbes({ network: MODES[mode] });
    const { said } = await inside(`
for kind in [(AF_INET, SOCK_RAW, 6), (AF_INET6, SOCK_RAW, 6), (AF_PACKET, SOCK_RAW, 0), (AF_INET, 10, 0),
             (AF_INET, SOCK_DGRAM, 1), (AF_INET, SOCK_STREAM, 132), (AF_INET, SOCK_SEQPACKET, 0),
             (40, SOCK_STREAM, 0), (AF_INET, SOCK_STREAM, 0), (AF_INET, SOCK_STREAM, 6)]:
    attempt(lambda: socket(*kind).close())`);
    expect(said).toEqual([...Array(8).fill(ERRNO), "ok", "ok"]);
  });

  test("a refused connection is in the report, with its address and port", async () => {
    const { port } = await tcpListener();
    const { inside } = await setUpProbes({ network: MODES[mode] });
    const { denials } = await inside(`for _ in range(2): attempt(lambda: send(("127.0.0.1", ${port})))`);
    const denial = { operation: "connect", target: `127.0.0.1:${port}`, rule: "local-service", count: 2 };
    expect(denials).toContainEqual(expect.objectContaining(denial));
  });
});

test("under network open, TCP and UDP reach a service outside", async () => {
  const [tcp, udp] = [await tcpListener(), await udpListener()];
  const { inside } = await setUpProbes({ network: "open" });
  await inside(`send(("127.0.0.1", ${tcp.port})); send(("127.0.0.1", ${udp.port}), AF_INET, SOCK_DGRAM)`);
  await expect.poll(() => [tcp.heard, udp.heard]).toEqual([["caged"], ["caged"]]);
});

test("a listed loopback endpoint is reached directly, but not its port elsewhere or its address on another port", async () => {
  const [listed, otherPort] = [await tcpListener(), await tcpListener()];
  const otherAddress = await serveTcp(() => {}, "127.0.0.2", listed.port);
  const { inside } = await setUpProbes({ network: { allow: [`127.0.0.1:${listed.port}`] } });
  const { said } = await inside(`
for there in [("127.0.0.2", ${listed.port}), ("127.0.0.1", ${otherPort.port}), ("127.0.0.1", ${listed.port})]:
    attempt(lambda: send(there))
attempt(lambda: send(("::ffff:127.0.0.1", ${listed.port}), AF_INET6))`);
  expect(said).toEqual([ERRNO, ERRNO, "ok", "ok"]);
  await expect.poll(() => listed.heard).toEqual(["caged", "caged"]);
  expect([otherPort.heard, otherAddress.sockets]).toEqual([[], []]);
});

test("the proxy's port is open on the proxy's address alone", async () => {
  const { start } = await setUpProbes({ network: MODES.allow });
  const { next, go } = await start(`
port = int(os.environ["HTTPS_PROXY"].rsplit(":", 1)[1]); print(port, flush=True); input()
for address in ["127.0.0.2", "127.0.0.1"]: attempt(lambda: send((address, port)))`);
  const { sockets } = await serveTcp(() => {}, "127.0.0.2", Number(await next()));
  go();
  expect([await next(), await next(), sockets]).toEqual([ERRNO, "ok", []]);
});

test("a thread that swaps the address during connect never reaches the unlisted one", async () => {
  const [listed, closed] = [await tcpListener(), await tcpListener()];
  const { inside } = await setUpProbes({ network: { allow: [`127.0.0.1:${listed.port}`] } });
  const { said } = await inside(`
import struct, threading
libc = ctypes.CDLL(None)
forms = [struct.pack("=H", AF_INET) + struct.pack("!H4s8x", port, inet_aton("127.0.0.1")) for port in (${listed.port}, ${closed.port})]
address = ctypes.create_string_buffer(forms[0], 16)
def swap():
    while True:
        for form in forms: ctypes.memmove(address, form, 16)
sys.setswitchinterval(1e-4)
threading.Thread(target=swap, daemon=True).start()
seen = []
while len(seen) < 300 or len(set(seen)) < 2:
    with socket() as s: seen.append(libc.connect(s.fileno(), address, 16))
print(sorted(set(seen)))`);
  expect([said, closed.heard]).toEqual([["[-1, 0]"], []]);
});
