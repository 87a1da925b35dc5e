import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { parentOf } from "../../core/base/paths.js";
import { CageError } from "../../core/contract/errors.js";
import type { Forges } from "../../core/net/proxy/forges.js";
import type { Proxy } from "../../core/net/proxy/proxy.js";
import type { PlannedRun } from "../../core/run/feature.js";

const LONGEST_SOCKET_PATH = 107;
const MOST_CONNECTIONS = 64;
/** gh wants to be logged in. The socket admits the run by itself, so this is no secret. */
const PLACEHOLDER = "runcage-is-only-a-placeholder";

/** Gives gh a config that leads it to the proxy through a Unix socket, and the variables that make it use that. */
export async function placeGh(run: PlannedRun, proxy: Proxy, forges: Forges): Promise<Record<string, string>> {
  const socket = await listenForGh(run, proxy, forges);
  const directory = `${run.directories.sealed}/gh`;
  const login = { user: "runcage", oauth_token: PLACEHOLDER, users: { runcage: { oauth_token: PLACEHOLDER } } };
  const hosts = Object.fromEntries(forges.hubs.map(({ host }) => [host, login]));
  const { stringify } = await import("yaml");
  mkdirSync(directory);
  // Without its version, gh would try to rewrite the file.
  writeFileSync(`${directory}/config.yml`, stringify({ version: "1", http_unix_socket: socket }));
  writeFileSync(`${directory}/hosts.yml`, stringify(hosts, { aliasDuplicateObjects: false }));
  const [only] = forges.hubs.length === 1 ? forges.hubs : [];
  const hasRemotes = run.spec.checkout === undefined;
  return {
    GH_CONFIG_DIR: directory,
    // Both would only be refused.
    GH_NO_UPDATE_NOTIFIER: "1",
    GH_TELEMETRY: "false",
    ...(only && !(only.isPlain && hasRemotes) && { GH_REPO: run.env.GH_REPO ?? `${only.host}/${only.name}` }),
  };
}

async function listenForGh(run: PlannedRun, proxy: Proxy, forges: Forges): Promise<string> {
  const { sealed, tmp } = run.directories;
  // The run can write in neither.
  const paths = [sealed, parentOf(tmp)].map((directory) => `${directory}/gh.sock`);
  const path = paths.find((each) => Buffer.byteLength(each) <= LONGEST_SOCKET_PATH);
  if (!path) {
    const cause = `gh needs a Unix socket, and the path ${paths[0]} is too long for one`;
    throw new CageError("PROXY_FAILED", `${cause}. Set workspaceRoot to a shorter path.`);
  }
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    forges.expectGh(socket);
    proxy.admit(socket);
  });
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen({ path, exclusive: true }), "listening");
  // From here on an error is a failed accept, which gh sees.
  server.on("error", () => {});
  run.cleanUp.ifNotStarted(() => server.close());
  run.cleanUp.atEnd(() => server.close());
  run.reachSocket(path);
  return path;
}
