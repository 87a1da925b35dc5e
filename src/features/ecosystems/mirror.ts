import { constants, copyFileSync, lstatSync } from "node:fs";
import { fsPath } from "../../core/base/names.js";
import { pacer } from "../../core/base/pace.js";
import { HostileTree } from "../../core/fs/hostile-tree.js";
import { replaceFile } from "../../core/fs/replace.js";
import type { PlannedRun } from "../../core/run/feature.js";
import { matchesOf, type Match } from "./patterns.js";
import type { Ecosystem } from "./schema.js";

/**
 * Shows the user's cache inside a directory of the run's HOME, for a tool that has only one place to look and to download
 * to. What the run has downloaded itself stays.
 */
export async function mirror(run: PlannedRun, cache: string, spec: NonNullable<Ecosystem["mirror"]>): Promise<void> {
  const { into, link = [], copy = [], renew = [] } = spec;
  // probe cache-copies-skip-holes: true
  const isOpen = ({ path }: Match): boolean => !run.policy.holes.isClosed(`${cache}/${path}`);
  const linked = new Set(matchesIn(cache, link).map(({ path }) => path));
  for (const path of linked) run.home.link({ path: `${into}/${path}`, target: `${cache}/${path}` });

  const home = new HostileTree(run.directories.home);
  // The files of `copy` are many, so they are looked at only when there is something new to link.
  const hasNews = copy.length > 0 && !areAllIn(`${home.root}/${into}`, link, linked);
  const pause = pacer(run.signal);
  for (const { path, entry } of matchesIn(cache, hasNews ? [...renew, ...copy] : renew).filter(isOpen)) {
    if (entry.isFile() && !linked.has(path)) copyIfNewer(`${cache}/${path}`, home, `${into}/${path}`);
    await pause();
  }
}

function matchesIn(root: string, patterns: string[]): Match[] {
  return patterns.flatMap((pattern) => matchesOf(root, pattern));
}

function areAllIn(root: string, patterns: string[], paths: Set<string>): boolean {
  return matchesIn(root, patterns).filter(({ path }) => paths.has(path)).length >= paths.size;
}

function copyIfNewer(source: string, home: HostileTree, path: string): void {
  home.inParent(path, (directory, name) => {
    const changed = lstatSync(fsPath(source), { bigint: true, throwIfNoEntry: false })?.mtimeNs;
    if (changed === undefined || changed < (directory.stat(name)?.mtimeNs ?? 0n)) return;
    replaceFile(directory, name, (draft) =>
      copyFileSync(fsPath(source), draft, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE),
    );
  });
}
