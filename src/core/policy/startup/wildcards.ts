import { childOf, parentOf } from "../../base/paths.js";
import { join, NOTHING, protect, protectFound, type Found } from "../found.js";
import type { Site } from "../site.js";

/** The paths that a shell's pattern stands for today, and the holes that keep it from standing for more. */
export interface Matches {
  paths: string[];
  found: Found;
  /** False if there were too many to look at them all. */
  complete: boolean;
}

const WILDCARD = /[*?[]/;
const MATCH_LIMIT = 4096;

/** Any new file in a wildcard's directory would match, so the directory is protected too. */
export function matchesOf(site: Site, whole: string): Matches {
  const { disk } = site;
  const paths: string[] = [];
  const found: Found[] = [];
  const patterns = [whole];
  for (const pattern of patterns) {
    const wildcard = pattern.search(WILDCARD);
    if (wildcard < 0) paths.push(pattern);
    if (wildcard < 0 || patterns.length + paths.length > MATCH_LIMIT) continue;
    const directory = parentOf(pattern.slice(0, wildcard + 1));
    const [glob = "", ...rest] = pattern.slice(pattern.lastIndexOf("/", wildcard) + 1).split("/");
    const [start, ending] = [glob.split(WILDCARD, 1)[0] ?? "", glob.split(/[*?\]]/).at(-1) ?? ""];
    found.push(protectDirectory(site, directory));
    for (const name of disk.list(disk.trace(directory).real)) {
      if (!name.startsWith(start) || !name.endsWith(ending)) continue;
      const path = childOf(directory, name);
      if (rest.length === 0) paths.push(path);
      else if (disk.trace(path).stats?.isDirectory()) patterns.push([path, ...rest].join("/"));
    }
  }
  return { paths, found: join(found), complete: patterns.length + paths.length <= MATCH_LIMIT };
}

function protectDirectory(site: Site, directory: string): Found {
  const { real } = site.disk.trace(directory);
  if (site.trees.includes(real)) return protect(site, directory, "startup-file");
  return real === site.settings.homeRoot ? NOTHING : protectFound(site, directory, "startup-file");
}
