import { from } from "../../base/paths.js";
import type { Settings } from "../../contract/settings.js";
import type { GitEntry } from "../../git/config-file.js";
import type { Disk } from "../disk.js";
import { readWithIncludes, type ConfigRoot, type LoadedGitConfig } from "./config.js";

export const SYSTEM_FILE = "/etc/gitconfig";
const FALSE = /^(|0+|false|no|off)$/i;

/** What git obeys in every repository of the user's: the system's config, their own, and that in their environment. */
export function readUserGitConfig({ disk, settings }: { disk: Disk; settings: Settings }): LoadedGitConfig {
  return readWithIncludes(disk, userGitRoots(settings), settings.homeRoot);
}

/** What git starts from, the lowest rank first. */
export function userGitRoots(settings: Settings): ConfigRoot[] {
  const { homeRoot, hostEnv, cwd } = settings;
  // probe system-git-config-read: []
  const system = FALSE.test(hostEnv.GIT_CONFIG_NOSYSTEM ?? "") ? [hostEnv.GIT_CONFIG_SYSTEM || SYSTEM_FILE] : [];
  const usual = [`${userGitDirectory(settings)}/config`, `${homeRoot}/.gitconfig`];
  const own = hostEnv.GIT_CONFIG_GLOBAL ? [hostEnv.GIT_CONFIG_GLOBAL] : usual;
  const files = [...system, ...own].map((file) => from(cwd, file));
  const entries = entriesInEnvironment(hostEnv);
  return entries.length > 0 ? [...files, { name: "GIT_CONFIG_COUNT", entries }] : files;
}

/** Where git looks for the user's `config`, `ignore` and `attributes`. */
export function userGitDirectory({ homeRoot, hostEnv }: Settings): string {
  return `${hostEnv.XDG_CONFIG_HOME || `${homeRoot}/.config`}/git`;
}

function entriesInEnvironment(env: Settings["hostEnv"]): GitEntry[] {
  const entries: GitEntry[] = [];
  for (let index = 0; index < Number(env.GIT_CONFIG_COUNT); index++) {
    const key = env[`GIT_CONFIG_KEY_${index}`];
    const value = env[`GIT_CONFIG_VALUE_${index}`];
    // git refuses to run with one missing.
    if (key === undefined || value === undefined) break;
    entries.push({ key: key.replace(/^[^.]*|\.[^.]*$/g, (name) => name.toLowerCase()), value });
  }
  return entries;
}
