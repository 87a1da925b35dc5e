import type { Variables } from "./shell-variables.js";
import { literal, parseShell } from "./shell.js";

/**
 * Calls `follow` with each path that a script sources, at the point where it does, so that a variable set in the sourced
 * file counts below. False if a part was nested too deeply to be read.
 */
export function forEachSourced(text: string, variables: Variables, follow: (path: string) => void): boolean {
  const { commands, tooDeep } = parseShell(text);
  for (const { words } of commands) {
    const [program, ...args] = variables.apply(words);
    const name = literal(program);
    if (name !== "." && name !== "source") continue;
    const [paths = []] = variables.fields(args.filter((word) => literal(word) !== "--").slice(0, 1));
    for (const path of paths) if (path) follow(path);
  }
  return !tooDeep;
}
