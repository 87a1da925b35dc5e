import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { parseHostRule } from "../../../src/core/config/hosts.js";
import { startProxy } from "../../../src/core/net/proxy/proxy.js";
import { scratch } from "../../support/home.js";

export const REACHED = "REACHED-THE-SERVER";

/** Listens on loopback until the test ends. `sockets` holds every connection that it ever got. */
export async function listening(server, host = "127.0.0.1", port = 0) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(port, host), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { server, port: server.address().port, sockets };
}

/** An HTTP server, or with `tls` an HTTPS one, that notes each request with its body before it responds. */
export async function serve(respond = (_, response) => response.end(REACHED), { host, port, tls } = {}) {
  const requests = [];
  const server = (tls ? https : http).createServer({ ...tls }, async (request, response) => {
    const { method, url, headers } = request;
    requests.push({ method, url, headers, body: await text(request).catch(() => "") });
    await respond(requests.at(-1), response);
  });
  return { ...(await listening(server, host, port)), requests };
}

export function serveTcp(onSocket, host, port) {
  return listening(net.createServer({ allowHalfOpen: true }, onSocket), host, port);
}

/** A self-signed certificate for this name. */
export function makeCertificate(name = "*.example.test") {
  const directory = scratch();
  const [keyFile, file] = ["key.pem", "cert.pem"].map((name) => join(directory, name));
  const subject = ["-subj", "/CN=example.test", "-addext", `subjectAltName=DNS:${name}`];
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", keyFile];
  execFileSync("openssl", ["req", "-x509", "-days", "2", ...subject, ...key, "-out", file], { stdio: "pipe" });
  return { file, tls: { key: readFileSync(keyFile), cert: readFileSync(file) } };
}

/** A proxy whose resolver gives 127.0.0.1, or what `names` says, and notes each name in `lookups`. */
export async function setUpProxy(allow, { names = {}, bounds, ...options } = {}) {
  const lookups = [];
  const resolveHost = async (name) => (lookups.push(name), names[name] ?? ["127.0.0.1"]);
  const defaults = { hosts: allow.map(parseHostRule), injections: [], hostEnv: {}, tunnel: true, resolveHost };
  const proxy = await startProxy({ ...defaults, ...options }, bounds);
  onTestFinished(() => proxy.close());
  const { username, password } = new URL(proxy.env.HTTPS_PROXY ?? "http://none");
  const login = { "proxy-authorization": `Basic ${btoa(`${username}:${password}`)}` };
  const open = (path, { headers, ...rest } = {}) =>
    http.request({
      host: "127.0.0.1",
      port: proxy.port,
      agent: false,
      path,
      headers: { ...login, ...headers },
      ...rest,
    });
  return {
    proxy,
    lookups,
    login,
    open,
    /** A whole request, with the request line's target as given. */
    async send(path, { body, ...rest } = {}) {
      const [reply] = await once(open(path, rest).end(body), "response");
      return { status: reply.statusCode, headers: reply.headers, body: await text(reply) };
    },
    async connect(authority, headers) {
      const [reply, socket, early] = await once(open(authority, { method: "CONNECT", headers }).end(), "connect");
      onTestFinished(() => socket.destroy());
      socket.allowHalfOpen = true;
      socket.on("error", () => {}).unshift(early);
      return { status: reply.statusCode, socket };
    },
    /** Writes bytes as they are, and gives all that comes back until the proxy closes. */
    raw(bytes) {
      const socket = net.connect(proxy.port, "127.0.0.1").on("error", () => {});
      let received = "";
      socket.on("data", (chunk) => (received += chunk)).write(bytes);
      return new Promise((resolve) => socket.on("close", () => resolve(received)));
    },
  };
}
