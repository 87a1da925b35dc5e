import { execFile } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { buffer, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { loadSplice } from "../../../src/core/net/splice.js";
import { SYSTEM_PATH } from "../../support/home.js";
import { listening, REACHED, serve, serveTcp, setUpProxy } from "./fixture.js";

const CURL_PARTIAL_FILE = 18;
const ROOMY = { connections: 256, headersMs: 30_000, idleMs: 60_000 };
const head = (line, login) => `${line} HTTP/1.1\r\nProxy-Authorization: ${login["proxy-authorization"]}\r\n`;
const closed = (socket) => socket.closed || new Promise((resolve) => socket.resume().on("close", resolve));

test("a tunnel carries 32 MiB intact to a reader that keeps stalling", async () => {
  const data = randomBytes(32 * 1024 ** 2);
  const { port } = await serveTcp((socket) => socket.end(data));
  const { socket } = await (await setUpProxy([`127.0.0.1:${port}`])).connect(`127.0.0.1:${port}`);
  const hash = createHash("sha1");
  let chunks = 0;
  for await (const chunk of socket) {
    hash.update(chunk);
    if (chunks++ % 40 === 0) await sleep(10);
  }
  expect(hash.digest("hex")).toBe(createHash("sha1").update(data).digest("hex"));
});

test.each([0, 1_000_000])("a big plain download that lacks %i bytes arrives as it was sent", async (missing) => {
  const data = randomBytes(48 * 1024 ** 2);
  const { port } = await serveTcp((socket) => {
    socket.resume().write(`HTTP/1.1 200 OK\r\nContent-Length: ${data.length + missing}\r\n\r\n`);
    socket.end(data);
  });
  const { proxy } = await setUpProxy([`127.0.0.1:${port}`]);
  const script = 'curl -s --proxy "$0" "$1" | sha1sum; echo "${PIPESTATUS[0]}"';
  const args = ["-c", script, proxy.env.HTTP_PROXY, `http://127.0.0.1:${port}`];
  const { stdout } = await promisify(execFile)("bash", args, { env: { PATH: SYSTEM_PATH } });
  expect(stdout).toBe(`${createHash("sha1").update(data).digest("hex")}  -\n${missing ? CURL_PARTIAL_FILE : 0}\n`);
});

test("splice moves bytes between sockets, and hands back what did not fit", async () => {
  const splice = await loadSplice();
  const { server, port } = await listening(net.createServer({ pauseOnConnect: true }));
  const pair = async () => [net.connect(port, "127.0.0.1").pause(), (await once(server, "connection"))[0]];
  const [[sender, from], [receiver, to]] = [await pair(), await pair()];
  const data = randomBytes(32 * 1024 ** 2);
  sender.on("error", () => {}).write(data);
  let rest = Buffer.alloc(0);
  for (; rest.length === 0; await sleep(1)) rest = splice(from._handle.fd, to._handle.fd);
  to.end(rest);
  const received = await buffer(receiver);
  expect(received.length).toBeGreaterThan(rest.length);
  expect(received.equals(data.subarray(0, received.length))).toBe(true);
  expect(() => splice(-1, -1)).toThrow("splice failed");
});

test.each([
  ["a tunnel", "CONNECT 127.0.0.1:PORT", ""],
  ["a plain reply", "GET http://127.0.0.1:PORT/", ""],
  ["a big plain reply", "GET http://127.0.0.1:PORT/", `Content-Length: ${2 ** 28}\r\n`],
])("in %s, a client that does not read stops the server instead of filling the proxy", async (_, line, length) => {
  const chunk = Buffer.alloc(1024 ** 2);
  let sent = 0;
  const { port } = await serveTcp(async (socket) => {
    socket.write(`HTTP/1.0 200 OK\r\n${length}\r\n`);
    for (; sent < 256 && !socket.destroyed; sent++) await new Promise((done) => socket.write(chunk, done));
  });
  const { proxy, login } = await setUpProxy([`127.0.0.1:${port}`]);
  const client = net.connect(proxy.port, "127.0.0.1").on("error", () => {});
  client.write(`${head(line.replace("PORT", port), login)}\r\n`);
  await expect.poll(() => sent).toBeGreaterThan(0);
  for (let before; before !== sent; await sleep(200)) before = sent;
  expect(sent).toBeLessThan(128);
  client.destroy();
});

test("each direction of a tunnel outlives the other's end", async () => {
  const late = await serveTcp((socket) => {
    let size = 0;
    socket.on("data", (chunk) => (size += chunk.length)).on("end", () => socket.end(`got ${size}`));
  });
  const early = await serveTcp((socket) => socket.end("bye"));
  const { connect } = await setUpProxy([`127.0.0.1:${late.port}`, `127.0.0.1:${early.port}`]);
  const upload = Buffer.alloc(8_000_000);
  expect(await text((await connect(`127.0.0.1:${late.port}`)).socket.end(upload))).toBe("got 8000000");

  const { socket } = await connect(`127.0.0.1:${early.port}`);
  await once(socket.resume(), "end");
  socket.end(upload);
  await sleep(50);
  expect((await text(early.sockets[0])).length).toBe(upload.length);
});

test("bytes sent along with the CONNECT arrive", async () => {
  const { port } = await serve();
  const { raw, login } = await setUpProxy([`127.0.0.1:${port}`]);
  expect(await raw(`${head(`CONNECT 127.0.0.1:${port}`, login)}\r\nGET / HTTP/1.0\r\n\r\n`)).toContain(REACHED);
});

test.each(["a plain request", "an injected API"])("through %s, headers and each event come at once", async (way) => {
  let events;
  const { port } = await serve((_, response) => (events = response).writeHead(200).flushHeaders());
  const injections = [{ baseUrl: `http://127.0.0.1:${port}`, header: "x-api-key", key: "data-made-up-key-0123456789" }];
  const { proxy, open } = await setUpProxy([`127.0.0.1:${port}`], { injections });
  const path = way === "a plain request" ? `http://127.0.0.1:${port}/` : "/";
  const [reply] = await once(open(path, { headers: { "x-api-key": proxy.apis[0].placeholder } }).end(), "response");
  for (const event of ["data: one\n\n", "data: data\n\n"]) {
    events.write(event);
    expect(String(await once(reply, "data"))).toBe(event);
  }
  reply.destroy();
  await once(events, "close");
});

test("pipelined requests are answered in turn, and a flood of them closes the connection", async () => {
  const { port, requests } = await serve(({ url }, response) => response.end(`<${url}>`));
  const { raw, login } = await setUpProxy([`127.0.0.1:${port}`]);
  const get = (path, more = "") => `${head(`GET http://127.0.0.1:${port}/${path}`, login)}${more}\r\n`;
  const replies = await raw(get("a") + get("b") + get("c", "Connection: close\r\n"));
  expect(replies.match(/<.*?>/g)).toEqual(["</a>", "</b>", "</c>"]);
  expect(await raw(get("x").repeat(40) + get("x", "Connection: close\r\n"))).toBe("");
  expect(requests.length).toBe(3);
});

test("connections beyond the bound are closed and noted, until one ends", async () => {
  const { port } = await serveTcp((socket) => socket.pipe(socket));
  const { proxy, connect, send } = await setUpProxy([`127.0.0.1:${port}`], { bounds: { ...ROOMY, connections: 2 } });
  const attempt = () => connect(`127.0.0.1:${port}`).catch(() => ({ status: "closed" }));
  const [first, ...rest] = [await attempt(), await attempt(), await attempt()];
  expect(rest.map(({ status }) => status)).toEqual([200, "closed"]);
  expect(proxy.denials()).toMatchObject([{ rule: "too-many-connections" }]);
  await expect(send("http://other.test/")).rejects.toThrow();
  first.socket.destroy();
  await expect.poll(async () => (await attempt()).status).toBe(200);
});

test("oversized headers are refused, and large ones pass", async () => {
  const { port } = await serve();
  const { send } = await setUpProxy([`127.0.0.1:${port}`]);
  const status = async (size) => (await send("http://other.test/", { headers: { big: "x".repeat(size) } })).status;
  expect([await status(30_000), await status(40_000)]).toEqual([403, 431]);
});

test.each(["", "GET http://127.0.0.1/ HTTP/1.1\r\n"])("a client that sends only %j is dropped", async (bytes) => {
  const { raw } = await setUpProxy([], { bounds: { ...ROOMY, headersMs: 100 } });
  expect(await raw(bytes)).toContain("408");
});

test("an idle tunnel or request is closed at both ends", async () => {
  const { port, sockets } = await serveTcp((socket) => socket.resume().on("end", () => socket.end()));
  const { raw, login } = await setUpProxy([`127.0.0.1:${port}`], { bounds: { ...ROOMY, idleMs: 300 } });
  const lines = [`CONNECT 127.0.0.1:${port}`, `GET http://127.0.0.1:${port}/`];
  const replies = await Promise.all(lines.map((line) => raw(`${head(line, login)}\r\n`)));
  expect(replies).toEqual([expect.stringContaining("200"), ""]);
  await Promise.all(sockets.map(closed));
});

test("closing the proxy ends its tunnels and requests, and frees its port", async () => {
  const { port, sockets } = await serveTcp((socket) => socket.resume().on("end", () => socket.end()));
  const { proxy, connect, send } = await setUpProxy([`127.0.0.1:${port}`]);
  await connect(`127.0.0.1:${port}`);
  const pending = send(`http://127.0.0.1:${port}/`).catch((error) => error.code);
  await expect.poll(() => sockets.length).toBe(2);
  await proxy.close();
  await Promise.all(sockets.map(closed));
  expect(await pending).toBe("ECONNRESET");
  expect((await serveTcp(() => {}, "127.0.0.1", proxy.port)).port).toBe(proxy.port);
});
