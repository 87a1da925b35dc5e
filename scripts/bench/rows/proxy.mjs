import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { speedLine } from "../table.mjs";
import { medians } from "../timing.mjs";
import { runCaged } from "../world.mjs";

const CERTIFICATE = `openssl req -x509 -subj /CN=bench -addext subjectAltName=IP:127.0.0.1 -newkey ec \
  -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ~/key -out server.crt 2>/dev/null`;

/** curl fetches one GiB from a server on loopback: caged and through the proxy, and uncaged and directly. */
export async function measure({ world, rounds }) {
  const { home, project, sh, exec, cage: makeCage } = world();
  sh(CERTIFICATE);
  const args = [join(import.meta.dirname, "../download-server.mjs"), join(home, "key"), join(project, "server.crt")];
  const server = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "inherit"] });
  const ports = JSON.parse(await once(server.stdout, "data"));
  const cage = await makeCage({ network: { allow: ports.map((port) => `127.0.0.1:${port}`) } });
  const cases = {
    "1 GiB through the proxy, HTTPS": ["--cacert", "server.crt", `https://127.0.0.1:${ports[1]}`],
    "the same in a tunnel without TLS": ["--proxytunnel", `http://127.0.0.1:${ports[0]}`],
    "the same as plain HTTP": [`http://127.0.0.1:${ports[0]}`],
  };

  const before = process.resourceUsage().maxRSS;
  const lines = [];
  for (const [work, options] of Object.entries(cases)) {
    const argv = ["curl", "-sSf", "-o", "/dev/null", "--noproxy", "", ...options];
    const ms = await medians({ proxied: () => download(cage, argv), direct: () => exec(argv) }, rounds(3));
    lines.push(speedLine(work, ms.proxied, ["direct", ms.direct]));
  }
  const growth = (process.resourceUsage().maxRSS - before) / 1024;
  server.stdin.end();
  await cage.close();
  return [...lines, { work: "growth of the supervisor's peak memory", measured: `${growth.toFixed(0)} MiB` }];
}

async function download(cage, argv) {
  const { connections } = await runCaged(cage, argv);
  if (connections.length !== 1) throw new Error("The download went past the proxy.");
}
