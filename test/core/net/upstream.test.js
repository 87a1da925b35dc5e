import net from "node:net";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { makeCertificate, REACHED, serve, serveTcp, setUpProxy } from "./fixture.js";

const LOGIN = `Basic ${btoa("me:p@ss")}`;
/** As behind many proxies, outside names do not resolve. */
const names = { "api.example.test": [] };

/** A proxy that wants a login, answers plain requests itself, and joins every tunnel to one loopback port. */
async function serveUpstream(originPort, tls) {
  const isKnown = ({ headers }) => headers["proxy-authorization"] === LOGIN;
  const upstream = await serve((request, response) => response.writeHead(isKnown(request) ? 200 : 407).end(), { tls });
  upstream.server.on("connect", (request, socket) => {
    upstream.requests.push(request);
    if (!isKnown(request)) return socket.end("HTTP/1.1 407 Who\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(net.connect(originPort, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  return { ...upstream, url: `${tls ? "https" : "http"}://me:p%40ss@proxy.example.test:${upstream.port}` };
}

test.each(["http", "https"])("tunnels and requests go through the host's %s proxy, if allowed", async (scheme) => {
  const { file, tls } = makeCertificate();
  const origin = await serveTcp((socket) => socket.end(REACHED));
  const { url, requests } = await serveUpstream(origin.port, scheme === "https" ? tls : undefined);
  const hostEnv = { HTTPS_PROXY: url, http_proxy: url, NODE_EXTRA_CA_CERTS: file };
  const { proxy, send, connect } = await setUpProxy(["api.example.test"], { hostEnv, names });
  expect(await text((await connect("api.example.test:443")).socket)).toBe(REACHED);
  expect((await send("http://api.example.test/x")).status).toBe(200);
  expect([(await connect("other.test:443")).status, (await send("http://other.test/")).status]).toEqual([403, 403]);
  expect(requests.map((request) => request.url)).toEqual(["api.example.test:443", "http://api.example.test/x"]);
  expect(JSON.stringify(proxy.env)).not.toContain("p%40ss");
});

test("a greeting that comes along with the upstream proxy's answer is not lost", async () => {
  const { port } = await serveTcp((socket) => socket.once("data", () => socket.end("HTTP/1.1 200 OK\r\n\r\nhello")));
  const { connect } = await setUpProxy(["api.example.test:22"], {
    hostEnv: { HTTPS_PROXY: `127.0.0.1:${port}` },
    names,
  });
  expect(await text((await connect("api.example.test:22")).socket)).toBe("hello");
});

test("an injected key passes the upstream proxy inside TLS", async () => {
  const { file, tls } = makeCertificate();
  const origin = await serve(undefined, { tls });
  const upstream = await serveUpstream(origin.port);
  const injections = [{ baseUrl: "https://api.example.test", header: "x-api-key", key: "made-up-key" }];
  const hostEnv = { HTTPS_PROXY: upstream.url, NODE_EXTRA_CA_CERTS: file };
  const { proxy, send } = await setUpProxy([], { injections, hostEnv, names });
  expect((await send("/", { headers: { "x-api-key": proxy.apis[0].placeholder } })).body).toBe(REACHED);
  expect(origin.requests[0].headers).toMatchObject({ host: "api.example.test", "x-api-key": "made-up-key" });
  expect(origin.requests[0].headers["proxy-authorization"]).toBeUndefined();
  expect(JSON.stringify(upstream.requests[0].headers)).not.toContain("made-up-key");
});

test("an upstream proxy's refusal is a bad gateway that says whose it is", async () => {
  const { port } = await serveUpstream();
  const hostEnv = { ALL_PROXY: `http://127.0.0.1:${port}` };
  const { send, connect } = await setUpProxy(["api.example.test"], { hostEnv, names });
  expect(await text((await connect("api.example.test:443")).socket)).toContain("host's own proxy answered 407");
  expect((await send("http://api.example.test/")).status).toBe(502);
});

test.each(["socks5://me:hidden@127.0.0.1:1080", "http://me:hidden@"])(
  "the upstream proxy %s stops the start rather than being passed by",
  async (HTTPS_PROXY) => {
    const error = await setUpProxy([], { hostEnv: { HTTPS_PROXY } }).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "PROXY_FAILED", message: expect.stringMatching(/^HTTPS_PROXY (?!.*hidden)/) });
  },
);
