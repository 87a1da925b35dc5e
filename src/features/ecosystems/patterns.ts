import { readdirSync, type Dirent } from "node:fs";
import { fsPath } from "../../core/base/names.js";
import { wildcardPattern } from "../../core/base/wildcards.js";

export interface Match {
  /** Relative to the root. */
  path: string;
  entry: Dirent;
}

/**
 * The entries beneath `root` that a pattern of `profiles/ecosystems.json` names. Only directories that can hold a match
 * are listed, and no link is followed. A link at the end counts as whatever the pattern asks for.
 */
export function matchesOf(root: string, pattern: string): Match[] {
  const names = pattern.split("/").filter(Boolean);
  const matches = matchesBelow(root, "", names);
  return pattern.endsWith("/") ? matches.filter(({ entry }) => !entry.isFile()) : matches;
}

function matchesBelow(root: string, prefix: string, [name = "", ...rest]: string[]): Match[] {
  const fits = wildcardPattern([name]);
  return list(`${root}/${prefix}`).flatMap((entry): Match[] => {
    const path = prefix + entry.name;
    if (!fits.test(entry.name)) return [];
    if (name === "**" && entry.isDirectory()) return matchesBelow(root, `${path}/`, [name]);
    if (rest.length === 0) return [{ path, entry }];
    return entry.isDirectory() ? matchesBelow(root, `${path}/`, rest) : [];
  });
}

function list(directory: string): Dirent[] {
  try {
    return readdirSync(fsPath(directory), { withFileTypes: true });
  } catch {
    return [];
  }
}
