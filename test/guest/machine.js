import { execa } from "execa";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
// Not from support/cage.js: under emulation, loading src/ takes most of a minute.
import { CLI, makeHome } from "../support/home.js";

// These tests run as root, start and stop managers and exhaust memory.
if (process.env.RUNCAGE_TEST_GUEST !== "1")
  throw new Error("These tests run only in a guest: see docs/internals/development.md.");

export const USER_MANAGER = "/user.slice/user-1000.slice/user@1000.service";
const UNIT = ["systemd-run", "--quiet", "--wait", "--pipe", "--collect"];
const LOGIN = ["runuser", "--login", "dev", "--command", 'exec "$@"', "--", "login"];

/** The ways in which a supervisor gets started, as command prefixes. */
export const FROM = {
  root: [],
  login: LOGIN,
  userUnit: [...LOGIN, ...UNIT, "--user"],
  systemUnit: [...UNIT, "--property=User=dev"],
  /** As cron does: the user's id, and nothing else of a session. */
  bare: ["setpriv", "--reuid=dev", "--regid=dev", "--clear-groups"],
};

/** A made-up home, and ways to start runcage in its project. */
export async function setUpUser(prefix) {
  const { root, home, project, env } = makeHome();
  if (prefix !== FROM.root) await execa("chown", ["-R", "dev:dev", root]);
  const start = (...args) => {
    const variables = Object.entries(env).map((pair) => pair.join("="));
    const [program, ...words] = [...prefix, "env", `--chdir=${project}`, ...variables, process.execPath, ...args];
    return execa(program, words, { reject: false, stdin: "ignore" });
  };
  const runcage = (...args) => start(CLI, ...args);
  const run = async (options, ...command) => {
    const file = join(root, `${crypto.randomUUID()}.json`);
    const result = await runcage("run", "--report", file, ...options, "--", ...command);
    return { ...result, report: existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined };
  };
  return { root, home, project, start, runcage, run };
}

export async function enableLinger() {
  await execa("loginctl", ["enable-linger", "dev"]);
  await execa("systemctl", ["start", "user@1000.service"]);
}

/** Leaves the user as on a machine that nobody has logged in to. */
export async function stopUserManager() {
  await execa("loginctl", ["disable-linger", "dev"]);
  await execa("loginctl", ["terminate-user", "dev"], { reject: false });
  await vi.waitUntil(() => !existsSync("/run/user/1000"), { timeout: 60_000, interval: 200 });
}

/** The lines for runcage's units, failed ones included, in the user's manager or the system's. */
export async function listUnits(prefix = FROM.bare) {
  const manager = prefix === FROM.root ? [] : ["--user"];
  const [program, ...args] = [...prefix, "systemctl", ...manager, "list-units", "--all", "--no-legend", "runcage-*"];
  return (await execa(program, args, { env: { XDG_RUNTIME_DIR: "/run/user/1000" }, lines: true })).stdout;
}
