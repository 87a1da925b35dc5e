import { isWithin } from "../../core/base/names.js";
import type { Grant } from "../../core/contract/plan.js";
import { NAME, type Find } from "../../core/helper/walk.js";
import type { Holes } from "../../core/policy/holes.js";
import { searchedFiles } from "../inherit/registries/sources.js";
import type { PackageManager } from "../inherit/shared/schema.js";
import type { Site } from "../../core/policy/site.js";

/** The closed files in whose place a run may get a stand-in. The broker also knows a dotenv file by its name. */
export interface StandIns {
  /** The dotenv files that the survey found, and the links with such a name. */
  dotenvNames: Set<string>;
  /** Where those links lead. */
  linked: string[];
  /** What a repository's config includes and the run may not read. git gives up at an error there. */
  gitIncludes: string[];
  /** The same for the files whose registries the run has in its HOME. */
  registryFiles: Map<string, PackageManager>;
}

export function standInsFor(
  site: Site,
  holes: Holes,
  grants: Grant[],
  found: { named: Find[]; includes: string[] },
): StandIns {
  const { disk, settings } = site;
  const dotenv = settings.dotenv === "closed" ? [] : found.named.filter(({ flags }) => flags & NAME.dotenv);
  const files = (paths: string[]): string[] =>
    paths.map((path) => disk.trace(path)).flatMap(({ real, stats }) => (stats?.isFile() ? real : []));
  const isUnreadable = (path: string): boolean => holes.isClosed(path) || !isGranted(grants, path);
  return {
    dotenvNames: new Set(dotenv.map(({ path }) => path)),
    linked: files(dotenv.filter(({ type }) => type === "link").map(({ path }) => path)).filter((path) =>
      holes.isClosed(path),
    ),
    gitIncludes: files(found.includes).filter(isUnreadable),
    registryFiles: new Map([...searchedFiles(site, holes)].filter(([path]) => isUnreadable(path))),
  };
}

/** Whether the run could read this real path if it were in no hole. */
export function isGranted(grants: Grant[], path: string): boolean {
  return grants.some(
    ({ path: top, access, except }) =>
      (access === "read" || access === "write") && isWithin(path, top) && !(except && isWithin(path, except)),
  );
}
