// node_modules names the store that it came from, and pnpm adds nothing to it from another store. The user's store cannot
// be written from the cage. So the run has its own, and pnpm has to take the two for one.
import { copyFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { fsPath } from "../../core/base/names.js";
import { isWithinAny, parentOf } from "../../core/base/paths.js";
import { HostileTree } from "../../core/fs/hostile-tree.js";
import { readBounded } from "../../core/fs/read.js";
import { homeFilePath } from "../../core/installation.js";
import type { Site } from "../../core/policy/site.js";
import { findCommand } from "../../core/policy/toolchains.js";
import type { PlannedRun } from "../../core/run/feature.js";
import type { InUse } from "./caches.js";

const OWN_STORE = ".local/share/pnpm/store";
const HOOK = ".config/pnpm/runcage.cjs";
const HOOK_11 = "pnpm-11-hook.cjs";
const DETOURS = ".local/share/pnpm/detour";
const LARGEST_FILE = 8 << 20;
const STORE_ENTRY = /^ *"storeDir": "([^"\\\0]{1,1024})"/m;
const VERSION_ENTRY = /\bpackageManager"?: *"?pnpm@(\d+)/;
const RC = ".config/pnpm/rc";
const RC_LINES = [
  `store-dir=\${HOME}/${OWN_STORE}`,
  "package-import-method=clone-or-copy",
  `global-pnpmfile=\${HOME}/${HOOK}`,
];

/** pnpm 10 and earlier read their `rc` file and ignore these variables. From 11 on, it is the other way round. */
export function adapt(run: PlannedRun, pnpm: InUse): Record<string, string> {
  const carried = run.home.textOf(RC);
  run.home.file(RC, withLines(carried ?? ""), carried === undefined ? ({ present }) => withLines(present) : undefined);
  return variablesFor(run, pnpm);
}

/** At the start, so that the user's own lines win. */
function withLines(text: string): string {
  return [...RC_LINES.filter((line) => !text.includes(line)), text].join("\n");
}

function variablesFor(run: PlannedRun, pnpm: InUse): Record<string, string> {
  const { directories, env, spec } = run;
  const { site } = run.policy;
  const { home, workspace } = directories;
  const [modules = `${workspace}/node_modules`] = pnpm.sharing.toSorted((one, other) => one.length - other.length);
  const record = textOf(`${modules}/.modules.yaml`);
  const usersStore = storeIn(record) ?? absolute(env.PNPM_CONFIG_STORE_DIR) ?? pnpm.place ?? `${home}/${OWN_STORE}`;
  if (isWithinAny(usersStore, site.lastingTrees)) return {};
  const pinned = versionIn(textOf(`${parentOf(modules)}/package.json`));
  const major = pinned ?? versionOnPath(site, spec.searchPath) ?? versionIn(record);
  const forHook = { RUNCAGE_PNPM_STORE: usersStore };
  // The detour would stop pnpm 11, so it is not taken on a guess.
  if (major === undefined || major < 11) return forHook;
  if (major > 11) return { ...forHook, PNPM_CONFIG_STORE_DIR: detourTo(usersStore, home) };
  const hook = `${directories.sealed}/${HOOK_11}`;
  copyFileSync(homeFilePath(HOOK_11), fsPath(hook));
  const NODE_OPTIONS = `--require ${JSON.stringify(hook)} ${env.NODE_OPTIONS ?? ""}`.trimEnd();
  return { ...forHook, PNPM_CONFIG_STORE_DIR: `${home}/${OWN_STORE}`, NODE_OPTIONS };
}

/**
 * pnpm 12 is a native program, which no hook can change. It compares two stores by their text, where `link/..` cancels
 * out. The kernel goes up from where the link leads. So this path reads as `store`, and stays within `home`.
 */
function detourTo(store: string, home: string): string {
  const way = relative(`${home}/${DETOURS}/link`, store);
  const levels = way.split("/").filter((name) => name === "..").length;
  const [link, deep] = [`${DETOURS}/up-${levels}`, join(...Array<string>(levels + 1).fill("_"))];
  const tree = new HostileTree(home);
  tree.makeDirectory(`${DETOURS}/${deep}`);
  tree.link(link, deep);
  return `${home}/${link}/${way}`;
}

/** Without the last name, which is the version of the store's layout. A run can forge it, and gains nothing by that. */
function storeIn(record: string): string | undefined {
  const store = absolute(STORE_ENTRY.exec(record)?.[1]);
  return store && parentOf(store);
}

function absolute(path: string | undefined): string | undefined {
  return path?.startsWith("/") ? resolve(path) : undefined;
}

function versionIn(text: string): number | undefined {
  const major = VERSION_ENTRY.exec(text)?.[1];
  return major === undefined ? undefined : Number(major);
}

/** Known only where the command leads straight to pnpm's package, as a version manager's shim does not. */
function versionOnPath(site: Site, searchPath: string[]): number | undefined {
  const directory = parentOf(site.disk.trace(findCommand(site, "pnpm", searchPath, "/") ?? "/").real);
  const manifest = textOf(`${directory.replace(/\/bin$/, "")}/package.json`);
  const major = /"name": *"@?pnpm["/]/.test(manifest) && /"version": *"(\d+)/.exec(manifest)?.[1];
  return major ? Number(major) : undefined;
}

function textOf(path: string): string {
  return readBounded(path, LARGEST_FILE)?.toString() ?? "";
}
