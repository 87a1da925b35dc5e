import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { REACHED, serve, serveTcp, setUpProxy } from "./fixture.js";

const both = (port) => [`*.example.test:${port}`, `127.0.0.1:${port}`];

test("an allowed host is reached and counted; another is refused, noted and never looked up", async () => {
  const { port, sockets } = await serve();
  const { proxy, send, connect, lookups } = await setUpProxy(both(port));
  expect(await send(`http://other.test:${port}/`)).toMatchObject({
    status: 403,
    body: expect.stringContaining("--allow-host"),
  });
  expect((await connect(`other.test:${port}`)).status).toBe(403);
  expect([sockets.length, lookups]).toEqual([0, []]);
  expect(await send(`http://api.example.test:${port}/`)).toMatchObject({ status: 200, body: REACHED });
  expect((await connect(`api.example.test:${port}`)).status).toBe(200);
  const target = `other.test:${port}`;
  expect(proxy.denials()).toEqual([{ operation: "connect", target, rule: "host-not-allowed", count: 2 }]);
  expect(proxy.connections()).toEqual([{ target: `api.example.test:${port}`, count: 2 }]);
});

test("an allowed name that resolves to an unlisted loopback address is refused", async () => {
  const { port, sockets } = await serve();
  const { proxy, send } = await setUpProxy([`api.example.test:${port}`]);
  expect((await send(`http://api.example.test:${port}/`)).status).toBe(403);
  const target = `api.example.test:${port} (127.0.0.1:${port})`;
  expect([sockets.length, proxy.denials()]).toMatchObject([0, [{ target, rule: "private-address" }]]);
});

test("the connection goes to the address that was checked, whatever the name resolves to next", async () => {
  const listed = await serve();
  const other = await serve(undefined, { host: "127.0.0.2", port: listed.port });
  const answers = [["127.0.0.2", "127.0.0.1"], ["127.0.0.2"]];
  const { send } = await setUpProxy(both(listed.port), { resolveHost: async () => answers.shift() });
  const status = async () => (await send(`http://api.example.test:${listed.port}/`)).status;
  expect([await status(), await status()]).toEqual([200, 403]);
  expect([listed.sockets.length, other.sockets.length]).toEqual([1, 0]);
});

test("the next address is tried when one refuses, and a host that is down is no denial", async () => {
  const { port } = await serve();
  const names = {
    "two.example.test": ["127.0.0.2", "127.0.0.1"],
    "down.example.test": ["127.0.0.2"],
    "no.example.test": [],
  };
  const { proxy, send, connect } = await setUpProxy([...both(port), `127.0.0.2:${port}`], { names });
  expect((await send(`http://two.example.test:${port}/`)).body).toBe(REACHED);
  expect((await send(`http://localhost:${port}/`)).body).toBe(REACHED);
  expect((await send(`http://down.example.test:${port}/`)).body).toContain("ECONNREFUSED");
  expect((await connect(`no.example.test:${port}`)).status).toBe(502);
  expect(proxy.denials()).toEqual([]);
});

test("a proxy serves neither a client without its token nor another run", async () => {
  const { port, sockets } = await serve();
  const [mine, theirs] = [await setUpProxy(both(port)), await setUpProxy(both(port))];
  for (const headers of [{ "proxy-authorization": "" }, theirs.login]) {
    expect((await mine.send(`http://127.0.0.1:${port}/`, { headers })).status).toBe(407);
    expect((await mine.connect(`127.0.0.1:${port}`, headers)).status).toBe(407);
  }
  expect(sockets.length).toBe(0);
  expect((await mine.send(`http://127.0.0.1:${port}/`)).status).toBe(200);
});

test("the server gets the URL's host, the path and body as sent, and not the token", async () => {
  const { port, requests } = await serve((_, response) => response.writeHead(201, { "set-cookie": ["a", "b"] }).end());
  const { send } = await setUpProxy(both(port));
  const headers = { host: "other.test", "x-kept": "1", "x-hop": "1", connection: "x-hop" };
  const reply = await send(`http://api.example.test:${port}/a/../b%2f?q`, { method: "PUT", headers, body: "data" });
  expect(reply).toMatchObject({ status: 201, headers: { "set-cookie": ["a", "b"] } });
  expect(requests).toMatchObject([{ method: "PUT", url: "/a/../b%2f?q", body: "data" }]);
  const host = `api.example.test:${port}`;
  expect(requests[0].headers).toEqual({ host, "x-kept": "1", "content-length": "4", connection: expect.any(String) });
});

test("a body stays a body when the Connection header names its length", async () => {
  const { port, requests } = await serve();
  const { send } = await setUpProxy(both(port));
  const body = "GET /second HTTP/1.1\r\nHost: other.test\r\n\r\n";
  const headers = { connection: "content-length", "content-length": body.length };
  await send(`http://127.0.0.1:${port}/first`, { headers, body });
  expect(requests).toMatchObject([{ url: "/first", body }]);
});

test("a malformed target is a bad request", async () => {
  const { port, sockets } = await serve();
  const { send, connect } = await setUpProxy(both(port));
  for (const url of [`ftp://127.0.0.1:${port}/`, `http://x@127.0.0.1:${port}/`, "http://127.0.0.1:0/", "*"]) {
    expect([url, (await send(url)).status]).toEqual([url, 400]);
  }
  expect([(await connect(`127.0.0.1:${port + 65536}`)).status, sockets.length]).toEqual([400, 0]);
});

test.each(["HTTP/1.1 099 Odd\r\n\r\n", "HTTP/1.1 101 Go\r\nUpgrade: x\r\nConnection: upgrade\r\n\r\n", "nonsense", ""])(
  "the reply %j is a bad gateway",
  async (reply) => {
    const { port } = await serveTcp((socket) => socket.once("data", () => socket.end(reply)));
    const { send } = await setUpProxy(both(port));
    expect((await send(`http://127.0.0.1:${port}/`)).status).toBe(502);
  },
);

test("a reply that breaks off does not look whole", async () => {
  const { port } = await serve((_, response) => response.write("half", () => response.destroy()));
  const { open } = await setUpProxy(both(port));
  const [reply] = await once(open(`http://127.0.0.1:${port}/`).end(), "response");
  await expect(text(reply)).rejects.toThrow("aborted");
});

test("the variables name the proxy in both cases, and listed loopback endpoints are direct", async () => {
  const { proxy } = await setUpProxy(["127.0.0.1:5432", "[::1]:6379", "192.0.2.7:22", "127.example.test"]);
  expect(proxy.env.HTTPS_PROXY).toMatch(new RegExp(`^http://runcage:[0-9a-f]{48}@127\\.0\\.0\\.1:${proxy.port}$`));
  expect(proxy.env).toMatchObject({ http_proxy: proxy.env.HTTPS_PROXY, NODE_USE_ENV_PROXY: "1" });
  expect(proxy.direct).toEqual([
    { address: "127.0.0.1", port: 5432 },
    { address: "::1", port: 6379 },
  ]);
  expect((await setUpProxy([], { tunnel: false })).proxy.env).toEqual({});
});
