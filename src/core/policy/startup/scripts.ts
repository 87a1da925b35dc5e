// Which start-up files of a tree hold shell commands, and where those run.
import { childOf, nameOf, parentOf } from "../../base/paths.js";
import { shellWord } from "../../base/shell-word.js";
import type { Disk } from "../disk.js";
import type { StartupPath } from "../git/repositories.js";

export interface Script {
  path: string;
  startsIn: string;
  /** For a file of settings: the commands in its text. */
  commandsIn?: (text: string) => string;
}

const HOOK_DIRECTORY = /\/(?:\.husky|\.claude\/hooks|\.lefthook|\.lefthook-local)$/;
const AGENT_SETTINGS = /\/\.(?:claude\/settings(?:\.local)?|cursor\/hooks)\.json$/;
const MISE_CONFIG = /\/(?:\.config\/)?\.?(?:mise|rtx)(?:\/(?:config|mise))?(?:\.[^/]+)?\.toml$/;
const JSON_COMMAND = /"command"\s*:\s*("(?:[^"\\\n]|\\.){0,4096}")/g;
/** `_.source = "FILE"` and `_.file = ["FILE"]`, also as keys of the table `env._`. */
const MISE_LOAD = /^[ \t]*(?:[\w.]{0,16}\.)?(?:source|file)[ \t]*=[ \t]*(\[[^\]]{0,4096}|[^\n]{0,4096})/gm;

/** The scripts that a start-up path is or holds. */
export function scriptsAt(disk: Disk, { path, startsIn }: StartupPath): Script[] {
  if (!disk.trace(path).stats) return [];
  if (nameOf(path).startsWith(".envrc")) return [{ path, startsIn: parentOf(path) }];
  if (AGENT_SETTINGS.test(path))
    return [{ path, startsIn: path.replace(AGENT_SETTINGS, ""), commandsIn: hookCommands }];
  if (MISE_CONFIG.test(path)) return [{ path, startsIn: path.replace(MISE_CONFIG, ""), commandsIn: miseCommands }];
  const directory = HOOK_DIRECTORY.test(path) ? path.replace(HOOK_DIRECTORY, "") : startsIn;
  return directory ? filesAt(disk, path, 2).map((file) => ({ path: file, startsIn: directory })) : [];
}

function filesAt(disk: Disk, path: string, levels: number): string[] {
  const { real, stats } = disk.trace(path);
  if (stats?.isFile()) return [path];
  const names = levels > 0 ? disk.list(real).filter((name) => !/\.(?:sample|md)$/.test(name)) : [];
  return names.flatMap((name) => filesAt(disk, childOf(path, name), levels - 1));
}

/** Found by their key, since some agents allow comments in these files. */
function hookCommands(text: string): string {
  const quoted = [...text.matchAll(JSON_COMMAND)].map(([, command = ""]) => command.slice(1, -1));
  return quoted.map((command) => command.replaceAll("\\n", "\n").replace(/\\(["\\/])/g, "$1")).join("\n");
}

function miseCommands(text: string): string {
  const values = [...text.matchAll(MISE_LOAD)].flatMap(([, value = ""]) => value.match(/"[^"]+"|'[^']+'/g) ?? []);
  const paths = values.map((value) => value.slice(1, -1).replace(/^\{\{ ?config_root ?\}\}/, "."));
  return paths.map((path) => `source ${shellWord(path)}`).join("\n");
}
