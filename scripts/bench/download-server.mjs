// Serves one GiB over HTTP and HTTPS on loopback, prints the two ports, and ends with its stdin.
// usage: download-server.mjs KEY CERTIFICATE
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";

const MEBIBYTE = Buffer.alloc(1024 ** 2);
const [key, cert] = process.argv.slice(2).map((path) => readFileSync(path));
const servers = [http.createServer(respond), https.createServer({ key, cert }, respond)];
await Promise.all(servers.map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
console.log(JSON.stringify(servers.map((server) => server.address().port)));
process.stdin.resume().on("end", () => process.exit());

async function respond(_, response) {
  response.writeHead(200, { "content-length": 1024 ** 3 });
  for (let sent = 0; sent < 1024; sent++) if (!response.write(MEBIBYTE)) await once(response, "drain");
  response.end();
}
