import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { createMasks, maskStream } from "../../../src/core/net/mask.js";
import { serve, serveTcp, setUpProxy } from "./fixture.js";

const KEY = "Made-Up-Key-0123456789";
const ODD_KEY = "Made+Up/Key=0123456789~?>";

/** Everything that the client receives for one request to the API on `port`. */
async function receivedFrom(port, key, headers = "") {
  const injections = [{ baseUrl: `http://127.0.0.1:${port}`, header: "authorization", key }];
  const { proxy, raw } = await setUpProxy([], { injections });
  return raw(`GET / HTTP/1.1\r\nAuthorization: ${proxy.apis[0].placeholder}\r\nConnection: close\r\n${headers}\r\n`);
}

async function receivedFor(reply, key = KEY) {
  const { port } = await serveTcp((socket) => socket.once("data", () => socket.end(reply)));
  return receivedFrom(port, key);
}

test.each([200, 302, 401])("no part of a %i reply's head or tail carries the key", async (status) => {
  for (const key of [KEY, "Short-Key"]) {
    const names = ["Content-Location", "Content-Type", "Content-Disposition", "Set-Cookie", "Location", `x-${key}`];
    const headers = [...names.map((name) => `${name}: a ${key}`), `${key.toLowerCase()}: 1`, "X-Other: kept"];
    const early = `HTTP/1.1 103 ${key}\r\nLink: <${key}>\r\n\r\n`;
    const head = `HTTP/1.1 ${status} ${key}\r\n${headers.join("\r\n")}\r\nTransfer-Encoding: chunked\r\n\r\n`;
    const received = await receivedFor(`${early}${head}4;${key}\r\nbody\r\n0\r\nX-Late: ${key}\r\n\r\n`, key);
    expect(received.toLowerCase()).not.toContain(key.toLowerCase());
    expect(received).toMatch(new RegExp(`^HTTP/1.1 ${status} [^]*X-Other: kept[^]*body`));
  }
});

test.each([
  ["URL-encoded", encodeURIComponent(ODD_KEY)],
  ["URL-encoded in lower case", encodeURIComponent(ODD_KEY).replace(/%../g, (code) => code.toLowerCase())],
  ["URL-encoded twice", encodeURIComponent(encodeURIComponent(ODD_KEY))],
  ["in JSON with escaped slashes", ODD_KEY.replaceAll("/", "\\/")],
  ["in HTML", ODD_KEY.replaceAll(">", "&gt;")],
  ["in hexadecimal", Buffer.from(ODD_KEY).toString("hex")],
  ["in base64", btoa(ODD_KEY)],
  ["as a Basic login", btoa(`a:${ODD_KEY}`)],
  ["in base64 for a URL", Buffer.from(`abc:${ODD_KEY}\n`).toString("base64url")],
  ["in URL-encoded base64", encodeURIComponent(btoa(`Bearer ${ODD_KEY}`))],
])("a key is masked %s, in a header and wherever the body is cut", async (_, echo) => {
  const masked = /\[[\w]{0,10}\*{20,}[\w=%]{0,8}\]/;
  expect(await receivedFor(`HTTP/1.1 200 OK\r\nX-Seen: [${echo}]\r\n\r\n`, ODD_KEY)).toMatch(masked);
  const { distinct } = createMasks([ODD_KEY]);
  for (let cut = 0; cut < echo.length; cut++) {
    const chunks = [`[${echo.slice(0, cut)}`, `${echo.slice(cut)}]`].map((part) => Buffer.from(part));
    expect(await text(Readable.from(chunks).pipe(maskStream(distinct)))).toMatch(masked);
  }
});

test("a key of one letter leaves a good answer readable", async () => {
  const reply = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: 4\r\n\r\ntext";
  expect(await receivedFor(reply, "t")).toMatch(/Content-Type: text\/event-stream\r\nContent-Length: 4\r\n[^]*text$/);
});

test("a body that is compressed as a transfer encoding does not get through", async () => {
  const reply = Buffer.concat([Buffer.from("HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\n\r\n"), gzipSync(KEY)]);
  expect(await receivedFor(reply)).toMatch(/^HTTP\/1.1 502 [^]*cannot be checked/);
});

test("a reply cannot be asked for in pieces or in another character set", async () => {
  const { port, requests } = await serve();
  await receivedFrom(port, KEY, "Range: bytes=0-9\r\nAccept-Charset: utf-16\r\nAccept: */*\r\n");
  const { range, accept, "accept-charset": charset } = requests[0].headers;
  expect([range, charset, accept]).toEqual([undefined, undefined, "*/*"]);
});
