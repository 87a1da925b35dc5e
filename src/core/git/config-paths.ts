import { expandHome } from "../base/paths.js";

/** Since git 2.52, a path with this before it counts only if it exists. */
const OPTIONAL = ":(optional)";

/** The path that a setting's value names. It may be relative. */
export function configPath(value: string, home: string): string {
  return expandHome(withoutOptional(value), home);
}

/** What a value may mean to the user's git. An older one takes `:(optional)` for the start of a directory's name. */
export function readingsOf(value: string): string[] {
  // probe optional-path-read: [value]
  return [...new Set([withoutOptional(value), value])];
}

function withoutOptional(value: string): string {
  return value.startsWith(OPTIONAL) ? value.slice(OPTIONAL.length) : value;
}
