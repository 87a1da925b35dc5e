import { constants, copyFileSync, lstatSync, readlinkSync } from "node:fs";
import { decodeName, fsPath } from "../../core/base/names.js";
import { pacer } from "../../core/base/pace.js";
import { matchesOf, type Match } from "./patterns.js";
import type { Holes } from "../../core/policy/holes.js";
import type { HostileTree } from "../../core/fs/hostile-tree.js";
import { replaceFile } from "../../core/fs/replace.js";

export interface Mirror {
  /** The user's, by its real path. */
  cache: string | undefined;
  home: HostileTree;
  into: string;
  link?: string[] | undefined;
  /** Looked at only when there is something new to link, as these are many. */
  copy?: string[] | undefined;
  /** Copied whenever the user's has changed. */
  renew?: string[] | undefined;
  holes: Holes;
}

/**
 * Shows the user's cache inside a directory of the run's HOME, for a tool that has only one place to look and to download
 * to. What the run has downloaded itself stays.
 */
export async function mirror(spec: Mirror, signal: AbortSignal): Promise<void> {
  const pause = pacer(signal);
  const { link = [], copy = [], renew = [] } = spec;
  const wanted = new Set(inCache(spec, link).map(({ path }) => path));
  const present = new Set<string>();
  for (const { path, entry } of link.flatMap((pattern) => matchesOf(`${spec.home.root}/${spec.into}`, pattern))) {
    if (entry.isSymbolicLink() && isOutdated(spec, path, wanted)) spec.home.remove(`${spec.into}/${path}`);
    else present.add(path);
    await pause();
  }
  const missing = [...wanted].filter((path) => !present.has(path));
  const copied = missing.length > 0 ? [...renew, ...copy] : renew;
  // The links come last, so that a start that is cut short leaves the copies to the next.
  for (const { path, entry } of inCache(spec, copied)) {
    if (entry.isFile() && !wanted.has(path)) copyIfNewer(spec, path);
    await pause();
  }
  for (const path of missing) {
    spec.home.link(`${spec.into}/${path}`, `${spec.cache}/${path}`);
    await pause();
  }
}

function inCache({ cache, holes }: Mirror, patterns: string[]): Match[] {
  if (!cache) return [];
  // probe cache-copies-skip-holes: true
  const isOpen = ({ path }: Match): boolean => !holes.isClosed(`${cache}/${path}`);
  return patterns.flatMap((pattern) => matchesOf(cache, pattern)).filter(isOpen);
}

/** Whether an earlier start made the link, to a file that is gone or to another cache. It would block a download. */
function isOutdated({ cache, home, into }: Mirror, path: string, wanted: Set<string>): boolean {
  const target = decodeName(readlinkSync(fsPath(`${home.root}/${into}/${path}`), "buffer"));
  return target.endsWith(`/${path}`) && (!wanted.has(path) || target !== `${cache}/${path}`);
}

function copyIfNewer({ cache, home, into }: Mirror, path: string): void {
  const source = fsPath(`${cache}/${path}`);
  home.inParent(`${into}/${path}`, (directory, name) => {
    const changed = lstatSync(source, { bigint: true, throwIfNoEntry: false })?.mtimeNs;
    if (changed === undefined || changed < (directory.stat(name)?.mtimeNs ?? 0n)) return;
    replaceFile(directory, name, (draft) =>
      copyFileSync(source, draft, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE),
    );
  });
}
