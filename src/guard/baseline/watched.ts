// A package manager writes its launchers anew at each install, and a hook may run one. With the same bytes, that is no change.
import { sha256 } from "../../core/base/digest.js";
import { readLink, readWithoutLinks } from "../../core/fs/read.js";
import type { Disk } from "../../core/policy/disk.js";

/** For a path past these limits, its ctime decides. */
const MOST_PATHS = 64;
const LARGEST_FILE = 1 << 16;

/** What these start-up files hold, and the links on the way to them, by path. */
export function rememberWatched(disk: Disk, watched: string[]): Map<string, string> {
  const present = [...new Set(watched)].map((path) => disk.trace(path)).filter(({ stats }) => stats?.isFile());
  const traces = present.slice(0, MOST_PATHS);
  const paths = traces.flatMap(({ real, links }) => [...links.map((link) => link.path), real]);
  const remembered = new Map<string, string>();
  for (const path of new Set(paths)) {
    const content = describeContent(disk, path);
    if (content) remembered.set(path, content);
  }
  return remembered;
}

export function isAsRemembered(disk: Disk, remembered: Map<string, string>, path: string): boolean {
  // probe launcher-bytes-compared: remembered.has(path)
  return remembered.has(path) && remembered.get(path) === describeContent(disk, path);
}

function describeContent(disk: Disk, path: string): string | undefined {
  const stats = disk.stat(path);
  if (stats?.isSymbolicLink()) return `link ${readLink(path)}`;
  const bytes = stats?.isFile() ? readWithoutLinks(path, LARGEST_FILE) : undefined;
  return bytes && `file ${stats?.mode} ${sha256(bytes)}`;
}
