import { expandHome, from } from "../../base/paths.js";
import type { Settings } from "../../contract/settings.js";
import type { Disk } from "../disk.js";
import { isInclude, readWithIncludes, type GitSetting, type LoadedGitConfig } from "./config.js";

export const SYSTEM_FILE = "/etc/gitconfig";
const FALSE = /^(|0+|false|no|off)$/i;

/** What git obeys in every repository of the user's: the system's config, their own, and that in their environment. */
export function readUserGitConfig(disk: Disk, settings: Settings): LoadedGitConfig {
  const { homeRoot, hostEnv, cwd } = settings;
  const variables = settingsInEnvironment(hostEnv);
  const included = variables.filter(isInclude).map(({ value }) => expandHome(value, homeRoot));
  const roots = [...userGitRoots(settings), ...included.map((file) => from(cwd, file))];
  const loaded = readWithIncludes(disk, roots, homeRoot);
  return { ...loaded, settings: [...loaded.settings, ...variables.filter((setting) => !isInclude(setting))] };
}

/** The files that git starts from, the lowest rank first. */
export function userGitRoots({ homeRoot, hostEnv, cwd }: Settings): string[] {
  const system = FALSE.test(hostEnv.GIT_CONFIG_NOSYSTEM ?? "") ? [hostEnv.GIT_CONFIG_SYSTEM || SYSTEM_FILE] : [];
  const usual = [`${hostEnv.XDG_CONFIG_HOME || `${homeRoot}/.config`}/git/config`, `${homeRoot}/.gitconfig`];
  const own = hostEnv.GIT_CONFIG_GLOBAL ? [hostEnv.GIT_CONFIG_GLOBAL] : usual;
  return [...system, ...own].map((file) => from(cwd, file));
}

export function settingsInEnvironment(env: Settings["hostEnv"]): GitSetting[] {
  const settings: GitSetting[] = [];
  for (let index = 0; index < Number(env.GIT_CONFIG_COUNT); index++) {
    const [key, value] = [env[`GIT_CONFIG_KEY_${index}`], env[`GIT_CONFIG_VALUE_${index}`]];
    // git refuses to run with one missing.
    if (key === undefined || value === undefined) break;
    const canonical = key.replace(/^[^.]*|\.[^.]*$/g, (name) => name.toLowerCase());
    settings.push({ key: canonical, value, file: `GIT_CONFIG_VALUE_${index}`, conditions: [] });
  }
  return settings;
}
