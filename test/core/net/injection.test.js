import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { makeCertificate, REACHED, serve, setUpProxy } from "./fixture.js";

const KEY = "made-up-key-0123456789";

async function setUpApi(respond, { allow = [], key = KEY, ...options } = {}) {
  const api = await serve(respond);
  const injections = [{ baseUrl: `http://api.example.test:${api.port}/v1/`, header: "authorization", key }];
  const client = await setUpProxy(allow, { injections, ...options });
  const bearer = { authorization: `Bearer ${client.proxy.apis[0].placeholder}` };
  const call = (path, { headers, ...rest } = {}) => client.send(path, { headers: { ...bearer, ...headers }, ...rest });
  return { ...client, api, bearer, call };
}

test("the API gets the real key with the request as sent, and the cage learns only a placeholder", async () => {
  const { proxy, api, bearer } = await setUpApi(undefined, { tunnel: false, key: `${KEY}\n` });
  expect(proxy.apis[0].baseUrl).toBe(`http://127.0.0.1:${proxy.port}/v1`);
  const request = { method: "POST", headers: { ...bearer, "x-account": "7" }, body: "{}" };
  expect(await (await fetch(`${proxy.apis[0].baseUrl}/a%2Fb/c..d?x=../y`, request)).text()).toBe(REACHED);
  const headers = { authorization: `Bearer ${KEY}`, host: `api.example.test:${api.port}`, "x-account": "7" };
  expect(api.requests).toMatchObject([{ url: "/v1/a%2Fb/c..d?x=../y", body: "{}", headers }]);
  expect(JSON.stringify(proxy)).not.toContain(KEY);
  expect(proxy.connections()).toEqual([{ target: headers.host, count: 1 }]);
});

test("each placeholder stands for its own API, and only in its own run", async () => {
  const apis = [await serve(), await serve()];
  const injections = apis.map(({ port }, at) => ({
    baseUrl: `http://127.0.0.1:${port}`,
    header: "x-api-key",
    key: `key-${at}`,
  }));
  const [mine, theirs] = [await setUpProxy([], { injections }), await setUpProxy([], { injections })];
  const status = async (placeholder) => (await mine.send("/x", { headers: { "x-api-key": placeholder } })).status;
  expect([await status(""), await status(theirs.proxy.apis[1].placeholder)]).toEqual([401, 401]);
  expect(await status(mine.proxy.apis[1].placeholder)).toBe(200);
  expect(apis.map(({ requests }) => requests.map(({ headers }) => headers["x-api-key"]))).toEqual([[], ["key-1"]]);
});

test("neither a Host header nor an absolute URL takes the key to another server", async () => {
  const other = await serve();
  const authority = `127.0.0.1:${other.port}`;
  const { api, call, bearer } = await setUpApi(undefined, { allow: [authority] });
  await call("/v1/x", { headers: { host: authority } });
  expect(api.requests).toMatchObject([{ headers: { host: `api.example.test:${api.port}` } }]);
  await call(`http://${authority}/v1/x`);
  expect(other.requests).toMatchObject([{ headers: bearer }]);
  expect((await call(`http://api.example.test:${api.port}/v1/x`)).status).toBe(403);
});

test("the key goes to no path outside the base path, however it is spelt", async () => {
  const { proxy, api, call } = await setUpApi();
  const tails = ["../a", "%2e%2E/a", ".%2e", "..%2fa", "..\\a", "x%5c..%5c..", "%252e%252e/a", "..;/a", "..%00/a"];
  for (const path of ["/admin", "/v10", "//v1/x", ...tails.map((tail) => `/v1/${tail}`)]) {
    expect([path, (await call(path)).status]).toEqual([path, 403]);
  }
  expect((await call("/v1/x", { method: "TRACE" })).status).toBe(403);
  expect([api.sockets.length, proxy.denials()]).toMatchObject([0, [{ rule: "outside-api" }]]);
  expect((await call("/v1?x")).status).toBe(200);
});

test("a redirect is handed back, and a client that follows it has no key to take along", async () => {
  const other = await serve();
  const location = `http://127.0.0.1:${other.port}/v1/x`;
  const { call, bearer } = await setUpApi((_, response) => response.writeHead(307, { location }).end(), {
    allow: [`127.0.0.1:${other.port}`],
  });
  expect([await call("/v1/x"), other.sockets.length]).toMatchObject([{ status: 307, headers: { location } }, 0]);
  await call(location);
  expect(other.requests).toMatchObject([{ headers: bearer }]);
});

test.each([401, 200])("a key that a %i reply quotes is masked, in a header and across chunks", async (status) => {
  const { call } = await setUpApi(async (_, response) => {
    response.writeHead(status, KEY, { "x-seen": `[${KEY}]` }).write(`é ${KEY.slice(0, 9)}`);
    await sleep(30);
    response.end(`${KEY.slice(9)} made-up`);
  });
  const stars = "*".repeat(KEY.length);
  expect(await call("/v1")).toMatchObject({ status, headers: { "x-seen": `[${stars}]` }, body: `é ${stars} made-up` });
});

test.each([
  ["gzip", gzipSync, 401],
  ["br", brotliCompressSync, 401],
  ["unknown", Buffer.from, 502],
])("a key in an error reply with the encoding %s does not get through", async (encoding, compress, status) => {
  const { call } = await setUpApi((_, response) =>
    response.writeHead(401, { "content-encoding": encoding }).end(compress(`bad key ${KEY}`)),
  );
  const reply = await call("/v1");
  expect(reply).toMatchObject({ status, body: expect.stringMatching(/^bad key \*+$|cannot be checked/) });
  expect(reply.headers["content-encoding"]).toBeUndefined();
});

test("a key that is an ordinary word is masked in errors but left in good answers", async () => {
  const respond = ({ url }, response) => response.writeHead(url === "/v1" ? 200 : 401).end("a local model");
  const { call } = await setUpApi(respond, { key: "local" });
  expect([(await call("/v1")).body, (await call("/v1/x")).body]).toEqual(["a local model", "a ***** model"]);
});

test("a client that ignores NO_PROXY reaches the local base URL through the proxy", async () => {
  const { proxy, api, call, connect, bearer } = await setUpApi();
  expect((await call(`${proxy.apis[0].baseUrl}/x`)).body).toBe(REACHED);
  const { socket } = await connect(`127.0.0.1:${proxy.port}`);
  socket.write(`GET /v1/y HTTP/1.0\r\nAuthorization: ${bearer.authorization}\r\n\r\n`);
  expect(await text(socket)).toContain(REACHED);
  expect(api.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${KEY}`, `Bearer ${KEY}`]);
});

test("the key goes only to a server whose certificate is trusted and has the API's name", async () => {
  const { file, tls } = makeCertificate();
  const { port, requests } = await serve(undefined, { tls });
  vi.stubEnv("NODE_TLS_REJECT_UNAUTHORIZED", "0");
  vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => vi.unstubAllEnvs().restoreAllMocks());
  const call = async (name, hostEnv) => {
    const injections = [{ baseUrl: `https://${name}:${port}`, header: "x-api-key", key: KEY }];
    const { proxy, send } = await setUpProxy([], { injections, hostEnv });
    return (await send("/", { headers: { "x-api-key": proxy.apis[0].placeholder } })).body;
  };
  expect(await call("api.example.test", {})).toContain("SELF_SIGNED");
  expect(await call("other.test", { NODE_EXTRA_CA_CERTS: file })).toContain("ALTNAME");
  expect(requests).toEqual([]);
  expect(await call("api.example.test", { NODE_EXTRA_CA_CERTS: file })).toBe(REACHED);
});

test("a key that no header can carry stops the start, and is not quoted", async () => {
  const error = await setUpApi(undefined, { key: `${KEY}\r\nx: y` }).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "PROXY_FAILED", message: expect.not.stringContaining(KEY) });
});
