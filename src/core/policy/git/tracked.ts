import { encodeName } from "../../base/names.js";
import { isBelow } from "../../base/paths.js";
import { readBounded } from "../../fs/read.js";
import { readIndexEntries, type IndexEntry } from "../../git/index-file.js";
import type { SmallFile } from "../../helper/walk.js";
import type { Site } from "../site.js";
import { gitDirectoriesOf } from "./pointers.js";

const INDEX_LIMIT = 64 << 20;
const QUICK_INDEX_LIMIT = 4 << 20;

/** Those of the paths that are in the checkout's index, or hold an entry of it. */
export function trackedAmong(site: Site, checkout: string, paths: string[]): string[] {
  const inside = paths.filter((path) => isBelow(path, checkout));
  const entries = inside.length > 0 ? entriesOf(site, checkout, INDEX_LIMIT) : [];
  return inside.filter((path) => {
    const name = rawNameOf(checkout, path);
    return firstFrom(entries, name)?.rawName === name || firstFrom(entries, `${name}/`)?.rawName.startsWith(`${name}/`);
  });
}

/** Those of the files that have not changed since git last read them, if the index is to be believed and is quickly read. */
export function unchangedInIndex(site: Site, checkout: string, files: SmallFile[]): SmallFile[] {
  const inside = files.filter(({ path }) => isBelow(path, checkout));
  const entries = inside.length > 0 ? entriesOf(site, checkout, QUICK_INDEX_LIMIT) : [];
  return inside.filter(({ path, changedMs, size }) => {
    const name = rawNameOf(checkout, path);
    const entry = firstFrom(entries, name);
    return entry?.rawName === name && entry.changedMs === changedMs && entry.size === size;
  });
}

function entriesOf({ disk }: Site, checkout: string, limit: number): IndexEntry[] {
  const { own } = gitDirectoriesOf(disk, checkout);
  const read = (name: string): Buffer | undefined => readBounded(`${own}/${name}`, limit);
  const index = read("index");
  // probe split-index-read: () => undefined
  const readShared = read;
  return (index && readIndexEntries(index, readShared)) ?? [];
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
