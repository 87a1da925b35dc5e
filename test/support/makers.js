import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { scratch } from "./home.js";

const NAMES = [
  "chatgpt.com",
  "*.chatgpt.com",
  "*.openai.com",
  "api.anthropic.com",
  "models.example",
  "chatgpt.com.example",
];

/**
 * Stands in for the makers' own hosts, so that a test can leave every URL at its default. With `env`, it is the machine's
 * upstream proxy. `serverFor(url)` picks the loopback server for a request, and `urls` lists what was asked for.
 */
export async function startMakers(serverFor) {
  const pem = join(scratch(), "makers.pem");
  const names = `subjectAltName=${NAMES.map((name) => `DNS:${name}`).join()}`;
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", pem];
  const args = ["req", "-x509", "-subj", "/CN=makers", "-addext", names, ...key, "-out", pem];
  execFileSync("openssl", args, { stdio: "pipe" });

  const urls = [];
  const secure = createTlsServer({ key: readFileSync(pem), cert: readFileSync(pem) }, (request, response) => {
    const { method, headers } = request;
    const url = `https://${headers.host}${request.url}`;
    urls.push(url);
    const onward = forward(serverFor(url).origin + request.url, { method, headers }, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    });
    request.pipe(onward.on("error", () => response.destroy()));
  });
  const proxy = createServer().on("connect", (_, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    secure.emit("connection", socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  return { urls, env: { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`, NODE_EXTRA_CA_CERTS: pem } };
}
