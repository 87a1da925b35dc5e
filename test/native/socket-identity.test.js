// A socket is the run's own by its whole identity, and only for as long as it is open.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { setUpProbes } from "./network-probes.js";

// From ABI 6, Landlock itself keeps abstract sockets outside from the broker.
const WITHOUT_SCOPES = { env: { RUNCAGE_MAX_LANDLOCK_ABI: process.env.RUNCAGE_MAX_LANDLOCK_ABI ?? "4" } };
const REFUSED = expect.stringMatching(/^(ECONNREFUSED|EACCES)$/);
const IP_MINTTL = 21;
// A listener that asks for this TTL drops every SYN, as it does when its backlog is full.
const DEAFEN = `
import threading
own.setsockopt(IPPROTO_IP, ${IP_MINTTL}, 255)`;

test("an abstract name that the run bound under another type does not open the service outside", async () => {
  const name = abstractName();
  const { inside, outside } = await setUpProbes({}, WITHOUT_SCOPES);
  const firstHeard = await serveOutside("AF_UNIX", name);
  const { said, denials } = await inside(`
twin = socket(AF_UNIX, SOCK_SEQPACKET); twin.bind(${name}); twin.listen()
attempt(lambda: send(${name}, AF_UNIX))
attempt(lambda: send(${name}, AF_UNIX, SOCK_SEQPACKET))`);
  expect(said).toEqual(["ECONNREFUSED", "ok"]);
  expect(denials).toContainEqual(expect.objectContaining({ target: expect.stringMatching(/^@runcage-.*@end$/) }));
  await outside(`send(${name}, AF_UNIX)`);
  expect(await firstHeard()).toBe("control");
});

test("a closed abstract socket cannot be made to look open by a name that forges its line in /proc", async () => {
  const name = abstractName();
  const { start, outside } = await setUpProbes({}, WITHOUT_SCOPES);
  const { next, go } = await start(`
own = server(${name}, AF_UNIX); inode = os.fstat(own.fileno()).st_ino
forger = server(${abstractName()} + "\\n0: 0 0 0 0 0 %d" % inode, AF_UNIX)
assert "0: 0 0 0 0 0 %d\\n" % inode in open("/proc/net/unix", errors="replace")
attempt(lambda: round_trip(forger, forger.getsockname(), AF_UNIX))
own.close(); attempt(lambda: None); input()
attempt(lambda: send(${name}, AF_UNIX))`);
  expect([await next(), await next()]).toEqual(["caged", "ok"]);
  const firstHeard = await serveOutside("AF_UNIX", name);
  go();
  expect(await next()).toBe("ECONNREFUSED");
  await outside(`send(${name}, AF_UNIX)`);
  expect(await firstHeard()).toBe("control");
});

test("a connection that waits for room at an abstract socket goes through, or ends when that closes", async () => {
  const name = abstractName();
  const { inside } = await setUpProbes({}, WITHOUT_SCOPES);
  const { said } = await inside(`
import threading
own = socket(AF_UNIX); own.bind(${name}); own.listen(0); send(${name}, AF_UNIX)
for then in own.accept, own.close:
    threading.Timer(0.3, then).start(); attempt(lambda: send(${name}, AF_UNIX))`);
  expect(said).toEqual(["ok", "ECONNREFUSED"]);
});

test("a Fast Open connection is made at once, and not to the port's next owner", async () => {
  const { start, outside } = await setUpProbes({});
  const { next, go } = await start(`
own = server(("127.0.0.1", 0)); address = own.getsockname()
def fast():
    s = socket(); s.setsockopt(IPPROTO_TCP, 30, 1); s.setsockopt(IPPROTO_TCP, 34, 1); s.connect(address); return s
fast().send(who); print(own.accept()[0].recv(99).decode())
late = fast(); own.close(); print(address[1], flush=True); input()
attempt(lambda: late.send(who) and None)`);
  expect(await next()).toBe("caged");
  const address = `("127.0.0.1", ${await next()})`;
  const firstHeard = await serveOutside("AF_INET", address);
  go();
  expect(await next()).toMatch(/^(ECONNRESET|EPIPE)$/);
  await outside(`send(${address})`);
  expect(await firstHeard()).toBe("control");
});

test.each(["True", "False"])(
  "a dropped SYN is not sent again to the port's next owner (blocking: %s)",
  async (blocking) => {
    const { start, outside } = await setUpProbes({});
    const { next } = await start(`
own = server(("127.0.0.1", 0)); address = own.getsockname()${DEAFEN}
def close(): own.close(); print(address[1], flush=True)
closer = threading.Timer(0.2, close); closer.start()
s = socket(); s.setblocking(${blocking}); error = s.connect_ex(address); closer.join()
# A try that meets the closed port is refused by the kernel, which tells a non-blocking caller this way.
if error == errno.EINPROGRESS: error = s.getsockopt(SOL_SOCKET, SO_ERROR)
print(errno.errorcode.get(error), flush=True); input()`);
    const address = `("127.0.0.1", ${await next()})`;
    const firstHeard = await serveOutside("AF_INET", address);
    expect(await next()).toEqual(REFUSED);
    // The kernel's first retry would come after a second.
    await sleep(1200);
    await outside(`send(${address})`);
    expect(await firstHeard()).toBe("control");
  },
);

test("a blocking connection whose SYN was dropped goes through once the run's server hears again", async () => {
  const { inside } = await setUpProbes({});
  const { said } = await inside(`
own = server(("127.0.0.1", 0))${DEAFEN}
threading.Timer(0.3, lambda: own.setsockopt(IPPROTO_IP, ${IP_MINTTL}, 0)).start()
attempt(lambda: round_trip(own, own.getsockname()))`);
  expect(said).toEqual(["caged"]);
});

test("one thread can open more connections to its own server than the backlog that it asked for", async () => {
  const { inside } = await setUpProbes({});
  const { said } = await inside(`
own = create_server(("127.0.0.1", 0), backlog=1); clients = [socket() for _ in range(50)]
for s in clients: s.setblocking(False); assert s.connect_ex(own.getsockname()) == errno.EINPROGRESS
print(len([own.accept() for _ in clients]))`);
  expect(said).toEqual(["50"]);
});

/** A Python literal, with a NUL inside the name. No digit may follow `\0`, or Python reads both as one octal escape. */
function abstractName() {
  return `"\\0runcage-${randomUUID()}\\0end"`;
}

/** A server outside the cage. The function that it returns gives what the first client sent. */
async function serveOutside(family, address) {
  const program = `from socket import *
s = socket(${family}); s.setsockopt(SOL_SOCKET, SO_REUSEADDR, 1); s.bind(${address}); s.listen(); print(flush=True)
client = s.accept()[0]; client.settimeout(5); print(client.recv(99).decode())`;
  const child = spawn("python3", ["-ISc", program], { stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => child.kill("SIGKILL"));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  await lines.next();
  return async () => (await lines.next()).value;
}
