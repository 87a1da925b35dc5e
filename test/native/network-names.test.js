import { createServer } from "node:http";
import { expect, test } from "vitest";
import { allow } from "../../src/index.js";
import { listening, serveTcp } from "../core/net/fixture.js";
import { rounds } from "../support/cage.js";
import { setUpProbes } from "./network-probes.js";

/** Speaks first, and then echoes until the client has ended. */
const greeter = () => serveTcp((socket) => (socket.write("hello "), socket.pipe(socket)));

const TALK = `
def talk(s):
    first = s.recv(6); s.sendall(who); s.shutdown(SHUT_WR)
    return (first + s.makefile("rb").read()).decode()
def dial(name, port, timeout=None): return talk(create_connection((name, port), timeout))
`;

/** A cage in which each name leads to loopback. `lookups` has the names that were really looked up. */
async function cageWith(hosts, options) {
  const lookups = [];
  const resolveHost = async (name) => (lookups.push(name), ["127.0.0.1"]);
  const network = hosts.length > 0 ? { allow: hosts } : "none";
  return { lookups, ...(await setUpProbes({ network }, { resolveHost, ...options })) };
}

const listing = (port) => [`db.example.test:${port}`, `127.0.0.1:${port}`];
const refusals = (denials) => denials.filter(({ operation, harmless }) => operation === "connect" && !harmless);

test("a listed name is reached by blocking, non-blocking and IPv6 sockets, with a server that speaks first", async () => {
  const { port } = await greeter();
  const { inside, lookups } = await cageWith([...listing(port), `db:${port}`]);
  const { said, denials } = await inside(`${TALK}
attempt(lambda: dial("db.example.test", ${port}))
attempt(lambda: dial("DB.example.test.", ${port}, 60))
attempt(lambda: dial("db", ${port}))
there = getaddrinfo("db.example.test", ${port}, 0, SOCK_STREAM, 0, AI_ADDRCONFIG)[0][4]
attempt(lambda: dial(*there[:2]))
s = socket(AF_INET6); s.connect(("::ffff:" + gethostbyname("db.example.test"), ${port})); print(talk(s))`);
  expect([said, refusals(denials)]).toEqual([Array(5).fill("hello caged"), []]);
  expect(new Set(lookups)).toEqual(new Set(["db.example.test", "db"]));
});

test("an unlisted name or port is refused at connect, by name, and is never looked up", async () => {
  const { port, sockets } = await greeter();
  const { inside, lookups } = await cageWith(listing(port));
  const { said, denials } = await inside(`
attempt(lambda: send(("other.example.test", ${port})))
attempt(lambda: create_connection(("db.example.test", 22), 60) and None)`);
  expect([said, lookups, sockets]).toEqual([["EACCES", "EACCES"], [], []]);
  expect(refusals(denials).map(({ rule, remedy }) => [rule, ...remedy.flags])).toEqual([
    ["host-not-allowed", "--allow-host", `other.example.test:${port}`],
    ["host-not-allowed", "--allow-host", "db.example.test:22"],
  ]);
});

test("a listed name that leads inside stays closed", async () => {
  const { port, sockets } = await greeter();
  const { inside } = await cageWith([`db.example.test:${port}`]);
  const { said, denials } = await inside(`attempt(lambda: send(("db.example.test", ${port})))`);
  expect([said, sockets]).toEqual([["EACCES"], []]);
  expect(refusals(denials)).toMatchObject([
    { rule: "private-address", remedy: { text: expect.stringContaining("acts outside the cage") } },
  ]);
});

test("a run that started with no host is given a name by allow, and by approve", async () => {
  const { port } = await greeter();
  const { start, cage, settings, project } = await cageWith([]);
  const { next, go } = await start(`${TALK}
there = (gethostbyname("db.example.test"), ${port})
attempt(lambda: dial(*there)); input(); attempt(lambda: dial(*there))`);
  expect(await next()).toBe("EACCES");
  await allow(settings.stateDir, { cwd: project, hosts: [`db.example.test:${port}`, `localhost:${port}`] });
  go();
  expect(await next()).toBe("hello caged");

  const asked = [];
  const approve = ({ rule }) => asked.push(rule) > 0;
  const { stdout } = await cage.run(["bash", "-c", `head -c 5 </dev/tcp/db.example.test/${port}`], { approve });
  expect([stdout, asked]).toEqual(["hello", ["host-not-allowed", "private-address"]]);
});

test("a non-blocking connect does not wait for approve, and its bytes go on with a yes and nowhere with a no", async () => {
  const { port, sockets } = await greeter();
  const { cage } = await cageWith([`127.0.0.1:${port}`]);
  const { promise: connected, resolve } = withResolver();
  const approve = ({ target }) => connected.then(() => target.startsWith("yes."));
  const code = `from socket import *
yes, no = [create_connection((name + ".example.test", ${port}), 60) for name in ("yes", "no")]
yes.sendall(b"early"); yes.shutdown(SHUT_WR); print("connected", flush=True)
print(yes.makefile().read())
try: no.recv(9)
except ConnectionResetError: print("reset")`;
  const live = await cage.spawn(["python3", "-c", code], { approve, stdio: ["ignore", "pipe", "inherit"] });
  let output = "";
  for await (const chunk of live.stdout) resolve((output += chunk));
  expect([output, sockets.length]).toEqual(["connected\nhello early\nreset\n", 1]);
});

function withResolver() {
  let resolve;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}

test("connect fails as it would outside while the server is down, so a script can wait for it", async () => {
  const { port, server } = await greeter();
  server.close();
  const { inside } = await cageWith(listing(port));
  const { said } = await inside(
    `for timeout in (None, 60): attempt(lambda: create_connection(("db.example.test", ${port}), timeout))`,
  );
  expect(said).toEqual(["ECONNREFUSED", "ECONNREFUSED"]);
});

test("getpeername tells the address that was asked for, which leads to the server again", async () => {
  const { port } = await greeter();
  const { inside } = await cageWith(listing(port));
  const { said } = await inside(`${TALK}
there = (gethostbyname("db.example.test"), ${port})
s = create_connection(there); print(s.getpeername() == there, dial(*s.getpeername()))
attempt(lambda: s.connect(there))
six = socket(AF_INET6); six.connect(("::ffff:" + there[0], ${port})); print(six.getpeername()[:2] == ("::ffff:" + there[0], ${port}))
short, length = ctypes.create_string_buffer(b"........"), ctypes.c_int(2)
ctypes.CDLL(None).getpeername(s.fileno(), short, ctypes.byref(length)); print(short.raw[2:8].decode(), length.value)
own = server(("127.0.0.1", 0)); print(create_connection(own.getsockname()).getpeername() == own.getsockname())
attempt(socket().getpeername)`);
  expect(said).toEqual(["True hello caged", "EISCONN", "True", "...... 16", "True", "ENOTCONN"]);
});

test("a listed address is reached without a name, through the user's own proxy, and another is offered", async () => {
  const asked = [];
  const upstream = createServer().on("connect", ({ url }, socket) => {
    asked.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\nhello ");
    socket.pipe(socket);
  });
  const env = { https_proxy: `http://127.0.0.1:${(await listening(upstream)).port}` };
  const { inside } = await cageWith(["192.0.2.7:5432"], { env });
  const { said, denials } = await inside(`${TALK}
for address in ("192.0.2.7", "192.0.2.8", "198.18.0.77"): attempt(lambda: dial(address, 5432))`);
  expect([said, asked]).toEqual([["hello caged", "EACCES", "EACCES"], ["192.0.2.7:5432"]]);
  expect(refusals(denials).map(({ rule, remedy }) => [rule, ...remedy.flags])).toEqual([
    ["network", "--allow-host", "192.0.2.8:5432"],
    ["network"],
  ]);
});

test("the resolver's settings are a stand-in that cannot be written, unless the network is open", async () => {
  const code = `libc = ctypes.CDLL(None); libc.fopen.restype = ctypes.c_void_p
stream = libc.fopen(b"/etc/resolv.conf", b"r"); fd = libc.fileno(ctypes.c_void_p(stream)) if stream else -1
attempt(lambda: b"198.18.0.1" in os.read(fd, 999)); attempt(lambda: os.write(fd, b"x") and None)`;
  expect((await (await cageWith([])).inside(code)).said).toEqual(["True", "EPERM"]);
  expect((await (await setUpProbes({ network: "open" })).inside(code)).said[0]).not.toBe("True");
});

test("names beneath localhost lead to the run's own servers", async () => {
  const { inside } = await cageWith([]);
  const { said } = await inside(
    `own = server(("127.0.0.1", 0)); print(round_trip(own, ("app.localhost", own.getsockname()[1])))`,
  );
  expect(said).toEqual(["caged"]);
});

test("many threads connect at once, and connections beyond the bound are refused and named", async () => {
  const { port } = await greeter();
  const { inside } = await cageWith(listing(port));
  const { said, denials } = await inside(`
import collections, concurrent.futures
there = (gethostbyname("db.example.test"), ${port}); held = []
def hold(_):
    try: s = create_connection(there); held.append(s); return s.recv(5).decode()
    except OSError as error: return errno.errorcode[error.errno]
print(sorted(collections.Counter(concurrent.futures.ThreadPoolExecutor(130).map(hold, range(260))).items()))`);
  expect(said).toEqual(["[('ENOBUFS', 4), ('hello', 256)]"]);
  expect(refusals(denials)).toMatchObject([{ rule: "too-many-connections", count: 4 }]);
});

test("a flood of lookups reaches no resolver, and a listed name's address outlasts it", async () => {
  const { port } = await greeter();
  const { inside, lookups } = await cageWith(listing(port));
  const { said } = await inside(`${TALK}
import struct
there = (gethostbyname("db.example.test"), ${port})
for at in range(${rounds(300)}): gethostbyname(f"one{at}.example.test")
s = create_connection(("198.18.0.1", 53)); replies = s.makefile("rb")
for batch in range(${rounds(50)}):
    s.sendall(b"".join(struct.pack("!7H", 25, 0, 0, 1, 0, 0, 0) + b"\\x07n%03d%03d\\0\\0\\1\\0\\1" % (batch, at) for at in range(1000)))
    assert len(replies.read(43000)) == 43000
print(dial(*there))`);
  expect([said, lookups]).toEqual([["hello caged"], ["db.example.test"]]);
});

test("a big download and a big upload arrive whole", async () => {
  const { port } = await greeter();
  const { inside } = await cageWith(listing(port));
  const { said } = await inside(`
import threading
s = create_connection(("db.example.test", ${port})); data = os.urandom(${rounds(40)} << 20)
threading.Thread(target=lambda: (s.sendall(data), s.shutdown(SHUT_WR))).start()
print(s.makefile("rb").read() == b"hello " + data)`);
  expect(said).toEqual(["True"]);
});
