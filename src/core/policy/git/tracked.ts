import { encodeName } from "../../base/names.js";
import { isBelow } from "../../base/paths.js";
import { readBounded } from "../../fs/read.js";
import { readIndexEntries, type IndexEntry } from "../../git/index-file.js";
import type { Site } from "../site.js";
import { gitDirectoriesOf } from "./pointers.js";

const INDEX_LIMIT = 64 << 20;

/** Those of the paths that are in the checkout's index, or hold an entry of it. */
export function trackedAmong({ disk }: Site, checkout: string, paths: string[]): string[] {
  const inside = paths.filter((path) => isBelow(path, checkout));
  if (inside.length === 0) return [];
  const { own } = gitDirectoriesOf(disk, checkout);
  const read = (name: string): Buffer | undefined => readBounded(`${own}/${name}`, INDEX_LIMIT);
  const index = read("index");
  // probe split-index-read: () => undefined
  const readShared = read;
  const entries = (index && readIndexEntries(index, readShared)) ?? [];
  return inside.filter((path) => {
    const name = encodeName(path.slice(checkout.length + 1)).toString("latin1");
    return firstFrom(entries, name) === name || firstFrom(entries, `${name}/`)?.startsWith(`${name}/`);
  });
}

/** The first name that does not sort before `name`. git keeps the entries sorted by their bytes. */
function firstFrom(entries: IndexEntry[], name: string): string | undefined {
  let low = 0;
  let high = entries.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((entries[middle] as IndexEntry).rawName < name) low = middle + 1;
    else high = middle;
  }
  return entries[low]?.rawName;
}
