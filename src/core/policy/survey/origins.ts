import { isWithinAny } from "../../base/paths.js";
import { NAME } from "../../helper/walk.js";
import type { Holes, KnownHole } from "../holes.js";
import type { Judge, Subject } from "../judge/judge.js";
import type { Site } from "../site.js";
import type { Finds } from "./search.js";

/** Past this many files or bytes, what has a secret's name stays closed. */
const MOST_FILES = 5000;
const MOST_BYTES = 32 << 20;

/** What one secret's name closes: a file, and the link that leads to it. */
interface Named {
  paths: string[];
  file: Subject;
}

/** Of the paths that are closed for their name alone, those whose bytes the run can have anyway. */
export async function ordinaryByOrigin(site: Site, holes: Holes, finds: Finds, judge: Judge): Promise<string[]> {
  const flagsByPath = new Map([...finds.named, ...finds.single].map(({ path, flags }) => [path, flags]));
  const bySource = new Map<string, KnownHole[]>();
  for (const hole of holes.all.filter(isByName))
    bySource.set(hole.source, [...(bySource.get(hole.source) ?? []), hole]);
  const byPlace = holes.only((hole) => !isByName(hole));

  const all: Named[] = [];
  const used = { files: 0, bytes: 0 };
  for (const [source, own] of bySource) {
    const { real, stats } = site.disk.trace(source);
    const flags = flagsByPath.get(source) ?? NAME.secret;
    if (real !== source && stats?.isFile()) judge.noteLink({ path: real, flags });
    const paths = own.map(({ path }) => path);
    if (!site.roots.workspace || paths.some((path) => !isWithinAny(path, site.trees) || byPlace.isClosed(path)))
      continue;
    // A directory of secrets stays closed: it is where the user saves the next one, under any name.
    if (!stats?.isFile()) continue;
    used.files++;
    used.bytes += Math.min(stats.size, 1 << 20);
    if (used.files <= MOST_FILES && used.bytes <= MOST_BYTES) all.push({ paths, file: { path: real, flags } });
  }

  const verdicts = await judge.verdicts(all.map(({ file }) => file));
  const ordinary = all.filter((_, at) => verdicts[at]?.kind === "ordinary");
  return [...new Set(ordinary.flatMap(({ paths }) => paths))];
}

function isByName({ kind, rule }: KnownHole): boolean {
  return kind === "secret" && rule === "secret-name";
}
