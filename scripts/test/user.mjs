import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { root, scratchDirectory } from "../common.mjs";

const NOBODY = 65534;
export const IS_ROOT = process.getuid() === 0;
/** Root passes checks that a user fails, so its test results would say little. */
export const AS_USER = IS_ROOT ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];

/** A checkout, a Node and a home that the tests' user can reach. What lies out of reach, as under /root, is copied. */
export function stageForUser() {
  const scratch = scratchDirectory("tests");
  const home = join(scratch, "home");
  mkdirSync(home);
  if (!IS_ROOT) return { checkout: root, node: process.execPath, home, userEnv: {} };
  giveToUser(home);
  const reachable = ["package.json", "node_modules/vitest/vitest.mjs"].every((name) => userMay("-r", join(root, name)));
  const checkout = reachable ? root : copyCheckout(join(scratch, "checkout"));
  const node = reachableNode(process.execPath);
  const PATH = [...new Set([dirname(node), "/usr/local/bin", "/usr/bin", "/bin"])].join(":");
  const rootsOwn = Object.keys(process.env).filter((name) => /^(XDG_|DBUS_|npm_|TMPDIR$)/i.test(name));
  const unset = Object.fromEntries(rootsOwn.map((name) => [name, undefined]));
  return { checkout, node, home, userEnv: { ...unset, PATH, HOME: home, USER: "nobody", LOGNAME: "nobody" } };
}

export function giveToUser(directory) {
  if (IS_ROOT) execFileSync("chown", ["-hR", `${NOBODY}:${NOBODY}`, directory]);
}

/** `node` itself, or a copy with the npm that came with it. */
export function reachableNode(node) {
  if (!IS_ROOT || userMay("-x", node)) return node;
  const copy = scratchDirectory("node");
  const prefix = dirname(dirname(node));
  const parts = [relative(prefix, node), "bin/npm", "bin/npx", "lib/node_modules/npm"];
  execFileSync("cp", ["-a", "--parents", ...parts.filter((part) => existsSync(join(prefix, part))), copy], {
    cwd: prefix,
  });
  execFileSync("chmod", ["-R", "a+rX", copy]);
  return join(copy, parts[0]);
}

function userMay(test, path) {
  return spawnSync("test", [test, path], { uid: NOBODY, gid: NOBODY, cwd: "/" }).status === 0;
}

function copyCheckout(copy) {
  mkdirSync(copy);
  for (const name of readdirSync(root).filter((entry) => entry !== ".git")) {
    execFileSync("cp", ["-a", "--reflink=auto", realpathSync(join(root, name)), join(copy, name)]);
  }
  execFileSync("chmod", ["-R", "a+rX", copy]);
  return copy;
}
