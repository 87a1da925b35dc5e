import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { findProgram, root } from "../common.mjs";
import { AS_USER, IS_ROOT } from "./user.mjs";

/** For each group, the command prefix that gives it its setting, or why that cannot be had here. */
const SETTINGS = {
  user: () => ({ prefix: AS_USER }),
  root: () => (IS_ROOT ? { prefix: [], asRoot: true } : { unavailable: "they need root" }),
  "real-agents": loopbackOnly,
  guest: () => ({ prefix: [], asRoot: IS_ROOT }),
};

/** The test files whose paths contain one of `filters` (all, if there is none), by group. */
export function selectGroups(filters) {
  const parts = filters.map((filter) => (/^[./]/.test(filter) ? relative(root, resolve(filter)) : filter));
  const files = readdirSync(join(root, "test"), { recursive: true })
    .map((name) => join("test", name))
    .filter((path) => path.endsWith(".test.js") && isSelected(path, parts));
  // Memory hogs and fork loops run in a guest and nowhere else.
  const names = Object.keys(SETTINGS).filter((name) => name !== "guest" || process.env.RUNCAGE_TEST_GUEST === "1");
  return names
    .map((name) => ({ name, files: files.filter((path) => groupOf(path) === name) }))
    .filter((group) => group.files.length > 0)
    .map((group) => ({ ...group, ...SETTINGS[group.name]() }));
}

/** Tests in a directory called slow run only when a filter names it. */
function isSelected(path, parts) {
  if (path.includes("/slow/")) return parts.some((part) => part.includes("slow") && path.includes(part));
  return parts.length === 0 || parts.some((part) => path.includes(part));
}

function groupOf(path) {
  const [, directory] = path.split("/");
  return Object.hasOwn(SETTINGS, directory) ? directory : "user";
}

/** The prefix that runs a command as the tests' user, in a network namespace with loopback alone. */
export function loopbackOnly() {
  const ip = findProgram("ip");
  if (!ip) return { unavailable: "their network namespace needs the ip command (Debian: iproute2)" };
  const enter = IS_ROOT ? ["unshare", "--net"] : ["unshare", "--net", "--map-current-user", "--keep-caps"];
  const drop = IS_ROOT ? AS_USER : ["setpriv", "--inh-caps=-all", "--ambient-caps=-all"];
  const prefix = [...enter, "sh", "-c", '"$0" link set lo up && exec "$@"', ip, ...drop];
  const { status } = spawnSync(prefix[0], [...prefix.slice(1), "true"]);
  if (status !== 0) return { unavailable: "no network namespace can be made here" };
  return { prefix, env: { RUNCAGE_TEST_ISOLATED: "1" } };
}
