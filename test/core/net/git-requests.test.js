import { once } from "node:events";
import http from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { packet } from "../../../src/core/net/git/packets.js";
import { TOKEN } from "../../support/forge.js";
import { makeHome } from "../../support/home.js";
import { areasFor } from "../policy/support.js";
import { listening, makeCertificate, REACHED, serve, setUpProxy } from "./fixture.js";

const command = (ref) => `${"0".repeat(40)} ${"a".repeat(40)} ${ref}`;
const body = (...lines) => `${lines.map(packet).join("")}0000PACK`;
const [FINE, MAIN] = [command("refs/heads/agent/x"), command("refs/heads/main")];
const SIGNATURE = ["-----BEGIN PGP SIGNATURE-----\n", "-----END PGP SIGNATURE-----\n"];
const signed = (...lines) => body("push-cert\0", "certificate version 0.1\n", ...lines, "push-cert-end\n");
const headerOf = (proxy) => Object.fromEntries([proxy.forges.header.split(": ")]);
const siteFor = (git) => areasFor(makeHome(), { git: { tokenEnv: "T", ...git } }, { env: { T: TOKEN } }).site;

const asForge = (_, response) =>
  response.setHeader("content-type", "application/x-git-upload-pack-advertisement").end(REACHED);

async function setUpRoute(server) {
  const forge = server ?? (await serve(asForge));
  const url = `http://127.0.0.1:${forge.port}/firm/app.git`;
  const client = await setUpProxy([], { git: siteFor({ url, push: ["agent/*"] }) });
  const run = headerOf(client.proxy);
  const base = `/127.0.0.1:${forge.port}/firm/app.git`;
  const call = (path, { headers, ...rest } = {}) =>
    client.send(base + path, { headers: { ...run, ...headers }, ...rest });
  const push = (content, headers) => call("/git-receive-pack", { method: "POST", body: content, headers });
  return { ...client, forge, run, base, call, push };
}

test("the token goes only to git's own endpoints of the repository, for its own run", async () => {
  const { call, forge, proxy } = await setUpRoute();
  const refs = "/info/refs?service=git-upload-pack";
  const others = [`/../other.git${refs}`, `/%2e%2e/other.git${refs}`, `-two${refs}`, `/${refs}`, `${refs}&service=x`];
  for (const path of [...others, "/info/refs", "/HEAD", "/info/lfs/locks", "/git-receive-pack", "/git-upload-pack"]) {
    expect([path, (await call(path)).status]).toEqual([path, 403]);
  }
  for (const path of ["/git%2dreceive-pack", "/git-receive-pack/", "/git-upload-pack/../git-receive-pack"]) {
    expect([path, (await call(path, { method: "POST", body: body(MAIN) })).status]).toEqual([path, 403]);
  }
  expect((await call(refs, { headers: (await setUpRoute()).run })).status).toBe(403);
  expect([forge.sockets, proxy.denials()]).toMatchObject([[], [{ rule: "outside-repository" }]]);
  expect((await call(refs, { headers: { sudo: "root", "git-protocol": "version=2" } })).body).toBe(REACHED);
  const names = ["accept-encoding", "authorization", "connection", "git-protocol", "host"];
  expect(Object.keys(forge.requests[0].headers).sort()).toEqual(names);
});

test.each([
  ["a ref that climbs out", body(command("refs/heads/agent/../main"))],
  ["two commands in one packet", body(`${FINE}\n${MAIN}`)],
  ["a command after the capabilities", body(`${FINE}\0ofs-delta\n${MAIN}`)],
  ["capabilities on a later command", body(FINE, `${FINE}\0push-options`)],
  ["a delimiter for a flush", `${packet(FINE)}0001${body(MAIN)}`],
  ["no flush", packet(FINE)],
  ["no body", ""],
  ["a command in a certificate's headers", signed(`pusher x\n\n${MAIN}\n`, "\n", `${FINE}\n`, ...SIGNATURE)],
  ["a command between two signatures", signed("\n", `${FINE}\n`, ...SIGNATURE, `${MAIN}\n`, ...SIGNATURE)],
  ["a command after a certificate", signed("\n", `${FINE}\n`, ...SIGNATURE, "push-cert-end\n", MAIN)],
  ["signed commands that run together", signed("\n", FINE, `${FINE}\n`, ...SIGNATURE)],
  ["a header that swallows the empty line", signed("pusher x", "\n", `${FINE}\n`, ...SIGNATURE)],
  ["too many commands", body(...Array(11_000).fill(FINE))],
])("a push with %s is refused before the forge hears of it", async (_, content) => {
  const { push, forge, proxy } = await setUpRoute();
  expect((await push(content)).status).toBe(403);
  expect([forge.sockets, proxy.denials()]).toMatchObject([[], [{ rule: "push-unreadable" }]]);
  expect((await push(signed("\n", `${FINE}\n`, ...SIGNATURE))).body).toBe(REACHED);
});

test("the token goes to an https forge only if its certificate is trusted", async () => {
  const { file, tls } = makeCertificate();
  const { port, requests } = await serve(asForge, { tls });
  const authority = `forge.example.test:${port}`;
  const git = siteFor({ url: `https://${authority}/app` });
  const fetchRefs = async (hostEnv) => {
    const { proxy, send } = await setUpProxy([], { git, hostEnv });
    return (await send(`/${authority}/app.git/info/refs?service=git-upload-pack`, { headers: headerOf(proxy) })).body;
  };
  expect([await fetchRefs({}), await fetchRefs({ NODE_EXTRA_CA_CERTS: file })]).toEqual([
    expect.stringContaining("SELF_SIGNED"),
    REACHED,
  ]);
  expect(requests).toMatchObject([{ url: "/app/info/refs?service=git-upload-pack" }]);
});

test("what follows an empty list of commands is not sent on", async () => {
  const { push, forge } = await setUpRoute();
  expect([(await push(`0000${body(MAIN)}`)).status, forge.sockets]).toEqual([200, []]);
});

test("a compressed push is judged, and sent on, as it is unpacked", async () => {
  const { push, forge } = await setUpRoute();
  const gzip = { "content-encoding": "gzip" };
  const refused = [await push(gzipSync(body(FINE, MAIN)), gzip), await push(body(FINE), gzip)];
  refused.push(await push(body(FINE), { "content-encoding": "br" }));
  expect([refused.map(({ status }) => status), forge.sockets]).toEqual([[403, 403, 415], []]);
  await push(gzipSync(body(FINE)), gzip);
  expect(forge.requests.map((got) => [got.body, got.headers["content-encoding"]])).toEqual([[body(FINE), undefined]]);
});

test("a push of 200 MB passes in bounded memory", async () => {
  const piece = Buffer.alloc(100_000);
  let [sent, received, mostInFlight] = [0, 0, 0];
  const server = http.createServer(async (request, response) => {
    // A forge that is slow to start would have a proxy without back pressure take in the whole push.
    await new Promise((resolve) => setTimeout(resolve, 500));
    for await (const chunk of request) received += chunk.length;
    response.end();
  });
  const { open, base, run } = await setUpRoute(await listening(server));
  const before = process.memoryUsage().arrayBuffers;
  let mostHeld = 0;
  function* content() {
    yield body(FINE);
    for (; sent < 200e6; sent += piece.length) {
      mostInFlight = Math.max(mostInFlight, sent - received);
      if (sent % 5e6 === 0) mostHeld = Math.max(mostHeld, process.memoryUsage().arrayBuffers - before);
      yield piece;
    }
  }
  const request = open(`${base}/git-receive-pack`, { method: "POST", headers: run });
  const [[reply]] = await Promise.all([once(request, "response"), pipeline(Readable.from(content()), request)]);
  expect([reply.statusCode, received]).toEqual([200, 200e6 + body(FINE).length]);
  // The kernel's socket buffers count towards the first, and garbage that is not yet collected towards the second.
  expect(mostInFlight).toBeLessThan(80e6);
  expect(mostHeld).toBeLessThan(150e6);
});
