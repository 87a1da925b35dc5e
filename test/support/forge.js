import { execa } from "execa";
import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { SECRET } from "./home.js";

export const TOKEN = `${SECRET}-forge-token`;

/**
 * A forge on loopback: git's own HTTP server for bare copies of the project, which wants TOKEN as a Basic password.
 * `refs(name)` lists the refs of one of them.
 */
export async function startForge({ root, project, env }, names = ["app"]) {
  const directory = (name) => join(root, "forge/firm", `${name}.git`);
  const git = async (name, ...args) => (await execa("git", ["-C", directory(name), ...args], { env })).stdout;
  const settings = ["-c", "receive.advertisePushOptions=true", "-c", "receive.certNonceSeed=made-up"];
  for (const name of names)
    await execa("git", ["clone", "-q", "--bare", ...settings, project, directory(name)], { env });
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const { method, url, headers } = request;
    requests.push({ method, url, headers });
    if (headers.authorization !== `Basic ${btoa(`x-access-token:${TOKEN}`)}`) {
      return response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    }
    const [PATH_INFO, QUERY_STRING] = url.split("?");
    const backend = spawn("git", ["http-backend"], {
      env: {
        ...env,
        GIT_PROJECT_ROOT: join(root, "forge"),
        GIT_HTTP_EXPORT_ALL: "1",
        GIT_PROTOCOL: headers["git-protocol"],
        REMOTE_USER: "dev",
        REQUEST_METHOD: method,
        PATH_INFO,
        QUERY_STRING,
        CONTENT_TYPE: headers["content-type"],
        HTTP_CONTENT_ENCODING: headers["content-encoding"],
      },
    });
    request.pipe(backend.stdin).on("error", () => {});
    const output = await buffer(backend.stdout);
    const gap = output.indexOf("\r\n\r\n");
    const lines = output.toString("latin1", 0, gap).split("\r\n");
    const { Status = "200", ...rest } = Object.fromEntries(lines.map((line) => line.split(": ")));
    response.writeHead(parseInt(Status), rest).end(output.subarray(gap + 4));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  const refs = async (name = "app") => (await git(name, "for-each-ref", "--format=%(refname)")).split("\n");
  return { port, requests, refs, git, url: (name = "app") => `http://127.0.0.1:${port}/firm/${name}.git` };
}
