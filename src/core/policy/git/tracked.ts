import { encodeName } from "../../base/names.js";
import { isBelow } from "../../base/paths.js";
import { readBounded } from "../../fs/read.js";
import { lacksName, readIndexEntries, type IndexEntry } from "../../git/index-file.js";
import type { SmallFile } from "../../helper/walk.js";
import type { Site } from "../site.js";
import { gitDirectoriesOf } from "./pointers.js";

const INDEX_LIMIT = 64 << 20;
const QUICK_INDEX_LIMIT = 4 << 20;
/** For more names than this, parsing the index is quicker than searching it for each. */
const MOST_SEARCHED = 4;

/** Those of the paths that are in the checkout's index, or hold an entry of it. */
export function trackedAmong(site: Site, checkout: string, paths: string[]): string[] {
  const inside = paths.filter((path) => isBelow(path, checkout));
  const entries = entriesFor(site, checkout, inside, INDEX_LIMIT);
  return inside.filter((path) => {
    const name = rawNameOf(checkout, path);
    return firstFrom(entries, name)?.rawName === name || firstFrom(entries, `${name}/`)?.rawName.startsWith(`${name}/`);
  });
}

/** Those of the files that have not changed since git last read them, if the index is to be believed and is quickly read. */
export function unchangedInIndex(site: Site, checkout: string, files: SmallFile[]): SmallFile[] {
  const inside = files.filter(({ path }) => isBelow(path, checkout));
  const paths = inside.map(({ path }) => path);
  const entries = entriesFor(site, checkout, paths, QUICK_INDEX_LIMIT);
  return inside.filter(({ path, changedMs, size }) => {
    const name = rawNameOf(checkout, path);
    const entry = firstFrom(entries, name);
    return entry?.rawName === name && entry.changedMs === changedMs && entry.size === size;
  });
}

/** May give none if the index plainly has nothing for these paths, as is usual for an ignored `.env`. */
function entriesFor({ disk }: Site, checkout: string, paths: string[], limit: number): IndexEntry[] {
  if (paths.length === 0) return [];
  const { own } = gitDirectoriesOf(disk, checkout);
  const read = (name: string): Buffer | undefined => readBounded(`${own}/${name}`, limit);
  const index = read("index");
  if (!index) return [];
  const isSplit = (): boolean => disk.list(own).some((name) => name.startsWith("sharedindex."));
  const isAbsent = (path: string): boolean => lacksName(index, rawNameOf(checkout, path));
  if (paths.length <= MOST_SEARCHED && paths.every(isAbsent) && !isSplit()) return [];
  // probe split-index-read: () => undefined
  const readShared = read;
  return readIndexEntries(index, readShared) ?? [];
}

function rawNameOf(checkout: string, path: string): string {
  return encodeName(path.slice(checkout.length + 1)).toString("latin1");
}

/** The first entry that does not sort before `name`. git keeps the entries sorted by their bytes. */
function firstFrom(entries: IndexEntry[], name: string): IndexEntry | undefined {
  let low = 0;
  let high = entries.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((entries[middle] as IndexEntry).rawName < name) low = middle + 1;
    else high = middle;
  }
  return entries[low];
}
