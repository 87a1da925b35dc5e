// Plug'n'Play loads packages straight from their archives, and the loader of older Yarns, such as 4.4, takes no symlink for one.
// So an install must not point the project at the links to the user's cache. Given another cache, Yarn copies from those links.
import { readStart } from "../../core/fs/read.js";
import type { PlannedRun } from "../../core/run/feature.js";

const RC = ".yarnrc.yml";
const OWN_CACHE = ".yarn/berry/project-cache";
const MOST_BYTES = 1 << 16;
const LOCK_VERSION = /^__metadata:\s+version: (\d+)/m;
/** Yarn 4 began with this format, and is the first to use the global cache by default. */
const YARN_4_LOCK = 7;

export function adapt({ directories, env, home }: PlannedRun): Record<string, string> {
  const textOf = (name: string): string => readStart(`${directories.workspace}/${name}`, MOST_BYTES)?.toString() ?? "";
  const settings = `${textOf(RC)}\n${home.textOf(RC) ?? ""}`;
  const linker = env.YARN_NODE_LINKER ?? settingIn(settings, "nodeLinker") ?? "pnp";
  const chosen = env.YARN_ENABLE_GLOBAL_CACHE ?? settingIn(settings, "enableGlobalCache");
  const isYarn4 = Number(LOCK_VERSION.exec(textOf("yarn.lock"))?.[1]) >= YARN_4_LOCK;
  const usesGlobalCache = chosen === undefined ? isYarn4 : ["true", "1"].includes(chosen);
  if (linker !== "pnp" || !usesGlobalCache) return {};
  return { YARN_ENABLE_GLOBAL_CACHE: "false", YARN_CACHE_FOLDER: `${directories.home}/${OWN_CACHE}` };
}

function settingIn(settings: string, name: string): string | undefined {
  return new RegExp(`^\ufeff?"?${name}"?: *["']?([\\w-]+)`, "m").exec(settings)?.[1];
}
