import { randomUUID } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { serveTcp } from "../core/net/fixture.js";
import { rounds } from "../support/cage.js";
import { CLOSED_MODES, EVERY_MODE, MODES, setUpProbes } from "./network-probes.js";

const ERRNO = expect.stringMatching(/^E[A-Z]+$/);

async function serveUnix(path) {
  const heard = [];
  const server = net.createServer((socket) => socket.on("data", (chunk) => heard.push(String(chunk))));
  await once(server.listen(path), "listening");
  onTestFinished(() => server.close());
  return heard;
}

describe.each(EVERY_MODE)("under network %s", (mode) => {
  const network = MODES[mode];

  test("the run reaches its own TCP servers, however they were bound", async () => {
    const { inside } = await setUpProbes({ network });
    const { said } = await inside(`
def unbound():
    s = socket(); s.listen(); return s
for s, address in [(server(("127.0.0.1", 0)), "127.0.0.1"), (server(("127.0.0.3", 0)), "127.0.0.3"),
                   (server(("0.0.0.0", 0)), "127.0.0.1"), (server(("::", 0), AF_INET6), "127.0.0.1"), (unbound(), "127.0.0.1")]:
    attempt(lambda: round_trip(s, (address, s.getsockname()[1])))`);
    expect(said).toEqual(Array(5).fill("caged"));
  });

  test("a program outside, such as the user's browser, reaches the run's wildcard server on loopback", async () => {
    const { start, outside } = await setUpProbes({ network });
    const { next } = await start(`
s = server(("0.0.0.0", 0)); print(s.getsockname()[1], flush=True)
attempt(lambda: s.accept()[0].recv(99).decode())`);
    await outside(`send(("127.0.0.1", ${await next()}))`);
    expect(await next()).toBe("control");
  });

  test("a wildcard server is tied to the loopback interface, and cannot be untied", async () => {
    const { inside, outside } = await setUpProbes({ network });
    const code = `
unbound = socket(); unbound.listen()
for s in [server(("0.0.0.0", 0)), server(("::", 0), AF_INET6), unbound]:
    try: s.setsockopt(SOL_SOCKET, SO_BINDTODEVICE, b"")
    except OSError: pass
    print("device", s.getsockopt(SOL_SOCKET, SO_BINDTODEVICE, 16).rstrip(b"\\0").decode() or "any")`;
    expect((await inside(code)).said).toEqual(Array(3).fill("device lo"));
    expect(await outside(code)).toEqual(Array(3).fill("device any"));
  });

  test("the run reaches its own Unix servers, by path and by abstract name", async () => {
    const { inside } = await setUpProbes({ network });
    const { said } = await inside(`
for name in ["top.sock", "src/inner.sock", os.environ["TMPDIR"] + "/s", "\\0runcage-test-${randomUUID()}"]:
    attempt(lambda: round_trip(server(name, AF_UNIX), name, AF_UNIX))`);
    expect(said).toEqual(Array(4).fill("caged"));
  });

  test("a Unix socket bound outside is closed, also in the workspace, through a link and by abstract name", async () => {
    const { root, project, inside, outside, start } = await setUpProbes({ network });
    const paths = [join(root, "service.sock"), join(project, "src/service.sock")];
    const heard = await Promise.all(paths.map(serveUnix));
    const code = `
os.symlink("${paths[0]}", b"src/link-" + who)
for name in ${JSON.stringify(paths)} + [b"src/link-" + who]: attempt(lambda: send(name, AF_UNIX))`;
    const { said, denials } = await inside(code);
    expect(said).toEqual([ERRNO, ERRNO, ERRNO]);
    expect(denials).toContainEqual(expect.objectContaining({ target: paths[1], rule: "unix-socket" }));
    expect(await outside(code)).toEqual(["ok", "ok", "ok"]);
    await expect.poll(() => heard).toEqual([["control", "control"], ["control"]]);

    // Node pads abstract names, so another run holds this one.
    const name = `"\\0runcage-test-${randomUUID()}"`;
    const other = await start(
      `s = server(${name}, AF_UNIX); attempt(lambda: None); print(s.accept()[0].recv(99).decode())`,
    );
    await other.next();
    expect((await inside(`attempt(lambda: send(${name}, AF_UNIX))`)).said).toEqual([ERRNO]);
    await outside(`send(${name}, AF_UNIX)`);
    expect(await other.next()).toBe("control");
  });
});

describe.each(CLOSED_MODES)("under network %s", (mode) => {
  const network = MODES[mode];

  test("an own server opens neither its port on another address nor, once closed, its port's next owner", async () => {
    const { start } = await setUpProbes({ network });
    const { next, go } = await start(`
s = server(("127.0.0.1", 0)); port = s.getsockname()[1]; print(port, flush=True); input()
attempt(lambda: send(("127.0.0.2", port)))
attempt(lambda: round_trip(s, ("127.0.0.1", port)))
s.close(); attempt(lambda: None); input()
attempt(lambda: send(("127.0.0.1", port)))`);
    const port = Number(await next());
    const beside = await serveTcp(() => {}, "127.0.0.2", port);
    go();
    expect([await next(), await next(), await next()]).toEqual([ERRNO, "caged", "ok"]);
    const after = await serveTcp(() => {}, "127.0.0.1", port);
    go();
    expect([await next(), beside.sockets, after.sockets]).toEqual([ERRNO, [], []]);
  });

  test("another run's server is closed, even in the same cage", async () => {
    const { start, inside, outside } = await setUpProbes({ network });
    const { next } = await start(`
s = server(("127.0.0.1", 0)); print(s.getsockname()[1], flush=True); print(s.accept()[0].recv(99).decode())`);
    const code = `attempt(lambda: send(("127.0.0.1", ${await next()})))`;
    expect([(await inside(code)).said, await outside(code), await next()]).toEqual([[ERRNO], ["ok"], "control"]);
  });
});

test("a server can be started again on the port that it just closed", async () => {
  const { inside } = await setUpProbes({});
  const { said } = await inside(`
port = 0
for _ in range(3):
    with create_server(("127.0.0.1", port)) as s:
        port = s.getsockname()[1]; attempt(lambda: round_trip(s, ("127.0.0.1", port)))`);
  expect(said).toEqual(["caged", "caged", "caged"]);
});

test("a port that was bound only to find a free one can then be used", async () => {
  const { inside } = await setUpProbes({});
  const { said } = await inside(`
with socket() as s: s.bind(("127.0.0.1", 0)); address = s.getsockname()
attempt(lambda: round_trip(server(address), address))`);
  expect(said).toEqual(["caged"]);
});

test("the run cannot share the port of a server outside, though it can share its own", async () => {
  const [caged, other] = [await setUpProbes({}), await setUpProbes({})];
  const share = (port) => `create_server(("127.0.0.1", ${port}), reuse_port=True)`;
  const { next } = await other.start(`
s = ${share(0)}; port = s.getsockname()[1]; print(port, flush=True)
attempt(lambda: ${share("port")}.close()); input()`);
  const code = `attempt(lambda: ${share(await next())}.close())`;
  expect([await next(), await caged.outside(code), (await caged.inside(code)).said]).toEqual(["ok", ["ok"], [ERRNO]]);
});

test("a connection to an own server ends when the client closes it, and many can follow each other", async () => {
  const { inside } = await setUpProbes({});
  const { said } = await inside(`
s = server(("127.0.0.1", 0))
for _ in range(${rounds(1200)}):
    socket().close(); send(s.getsockname())
    with s.accept()[0] as peer: peer.settimeout(20); assert peer.makefile().read() == "caged"
print("done")`);
  expect(said).toEqual(["done"]);
});

test.each(CLOSED_MODES)("under network %s, Node serves and fetches on localhost", async (mode) => {
  const script = `const server = http.createServer((_, response) => response.end("own")).listen(0, async () => {
    console.log(await (await fetch("http://localhost:" + server.address().port)).text()); process.exit(); })`;
  const { cage } = await setUpProbes({ network: MODES[mode] });
  expect(await cage.run(["node", "-e", script])).toMatchObject({ stdout: "own\n", exitCode: 0 });
});

test('with unixSockets "none" no Unix server can be made, while a TCP server still can', async () => {
  const { inside } = await setUpProbes({ unixSockets: "none" });
  const { said } = await inside(`
attempt(lambda: server("own.sock", AF_UNIX) and None)
s = server(("127.0.0.1", 0)); attempt(lambda: round_trip(s, s.getsockname()))`);
  expect(said).toEqual([ERRNO, "caged"]);
});
