import { createSocket } from "node:dgram";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { setUpProbes } from "./network-probes.js";

// Python adds SOCK_CLOEXEC, so the socket is asked for as the JVM does.
const PLAIN = `
libc = ctypes.CDLL(None, use_errno=True)
def checked(result):
    if result < 0: raise OSError(ctypes.get_errno(), "failed")
    return result
def plain(family=AF_INET): return socket(fileno=checked(libc.socket(family, SOCK_DGRAM, 0)))
`;
const ERRNO = expect.stringMatching(/^E[A-Z]+$/);
const UDP_DENIAL = expect.objectContaining({ target: "UDP", rule: "network" });

async function udpService(options) {
  const heard = [];
  const socket = createSocket({ type: "udp4", ...options }, (message) => heard.push(String(message)));
  await once(socket.bind(0, "127.0.0.1"), "listening");
  onTestFinished(() => socket.close());
  return { socket, port: socket.address().port, heard };
}

test("a plain UDP socket can be bound, and sends nothing in any way", async () => {
  const { port, heard } = await udpService();
  // From ABI 10 on Landlock refuses to send as well, which would hide a socket that is not mute.
  const env = { RUNCAGE_MAX_LANDLOCK_ABI: String(Math.min(9, process.env.RUNCAGE_MAX_LANDLOCK_ABI ?? 9)) };
  const { inside, outside } = await setUpProbes({}, { env });
  const code = `${PLAIN}
there = ("127.0.0.1", ${port})
def disconnected():
    s = plain(); checked(libc.connect(s.fileno(), bytes(16), 16)); s.sendto(who, there)
def connected():
    s = plain(); s.connect(there); s.send(who)
def as_the_jvm():
    s = plain(AF_INET6); s.setsockopt(IPPROTO_IPV6, IPV6_V6ONLY, 0); s.bind(("::ffff:127.0.0.1", 0))
IP_PKTINFO = 8
over_loopback = (IPPROTO_IP, IP_PKTINFO, (1).to_bytes(4, sys.byteorder) + bytes(8))
attempt(as_the_jvm)
attempt(lambda: plain().sendto(who, there) and None)
attempt(lambda: plain().sendmsg([who], [over_loopback], 0, there) and None)
attempt(lambda: plain(AF_INET6).sendto(who, ("::ffff:127.0.0.1", there[1])) and None)
attempt(disconnected)
attempt(connected)`;
  const { said, denials } = await inside(code);
  expect(said).toEqual(["ok", ERRNO, "EPIPE", ERRNO, "EACCES", "EACCES"]);
  expect(denials).toContainEqual(UDP_DENIAL);
  expect(await outside(code)).toEqual(Array(6).fill("ok"));
  await expect.poll(() => heard).toEqual(Array(5).fill("control"));
});

test.each([
  ["none", "EAGAIN"],
  ["open", "from outside"],
])("under network %s, a datagram from outside gives %s", async (network, outcome) => {
  const { socket } = await udpService();
  const { start } = await setUpProbes({ network });
  const { next, go } = await start(`${PLAIN}
s = plain(); s.bind(("", 0)); libc.setsockopt(s.fileno(), SOL_SOCKET, SO_BINDTODEVICE, b"lo", 3)
print(s.getsockname()[1], flush=True); input()
attempt(lambda: s.recv(99, MSG_DONTWAIT).decode())`);
  const port = Number(await next());
  await new Promise((sent) => socket.send("from outside", port, "127.0.0.1", sent));
  go();
  expect(await next()).toBe(outcome);
});

test("it can neither share a service's port nor join a multicast group", async () => {
  const { port } = await udpService({ reuseAddr: true });
  const { inside, outside } = await setUpProbes();
  const code = `${PLAIN}
s = plain(); s.setsockopt(SOL_SOCKET, SO_REUSEADDR, 1)
attempt(lambda: s.bind(("127.0.0.1", ${port})))
attempt(lambda: s.setsockopt(IPPROTO_IP, IP_ADD_MEMBERSHIP, inet_aton("239.1.2.3") + inet_aton("127.0.0.1")))`;
  expect((await inside(code)).said).toEqual(["EACCES", "EACCES"]);
  expect(await outside(code)).toEqual(["ok", "ok"]);
});

test("a resolver that knows only UDP gets no socket, so it fails at once and is named", async () => {
  const { inside } = await setUpProbes();
  const { said, denials } = await inside(`${PLAIN}
attempt(lambda: checked(libc.socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) and None)`);
  expect(said).toEqual(["EACCES"]);
  expect(denials).toContainEqual(UDP_DENIAL);
});
