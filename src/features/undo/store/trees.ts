import { isWithin } from "../../../core/base/names.js";
import { childOf } from "../../../core/base/paths.js";
import { isSavedDirectory, type Entry, type Snapshot } from "./entry.js";
import type { Objects } from "./objects.js";

export type Listing = ReadonlyMap<string, Entry>;

export interface LeftOut {
  path: string;
  entry: Entry;
}

/** No file of git's that is larger than this is read into memory. */
export const LARGEST_PARSED = 256 << 20;
const EMPTY: Listing = new Map();

/** Empty for anything but a saved directory. */
export function readListing(objects: Objects, directory: Entry | undefined): Listing {
  if (!isSavedDirectory(directory)) return EMPTY;
  const entries = JSON.parse(objects.read(directory.content).toString()) as Entry[];
  return new Map(entries.map((entry) => [entry.name, entry]));
}

/** Reads snapshots. It remembers each directory that it has read, so it is for one task. */
export class Trees {
  readonly #listings = new Map<string, Listing>();

  constructor(readonly objects: Objects) {}

  list(directory: Entry | undefined): Listing {
    if (!isSavedDirectory(directory)) return EMPTY;
    const listing = this.#listings.get(directory.content) ?? readListing(this.objects, directory);
    this.#listings.set(directory.content, listing);
    return listing;
  }

  at(snapshot: Snapshot, path: string): Entry | undefined {
    const top = snapshot.find(({ name }) => isWithin(path, name));
    const names = top ? path.slice(top.name.length).split("/").slice(1) : [];
    return names.reduce((directory, name) => this.list(directory).get(name), top);
  }

  /** Undefined for anything but a saved file, and for a very large one. */
  bytes(entry: Entry | undefined): Buffer | undefined {
    const isReadable = entry?.type === "file" && !entry.leftOut && entry.size <= LARGEST_PARSED;
    return isReadable ? this.objects.read(entry.content) : undefined;
  }

  /** Whether a path lies in a directory that the snapshot leaves out. */
  liesInLeftOut(snapshot: Snapshot, path: string): boolean {
    let entry = snapshot.find(({ name }) => isWithin(path, name));
    for (const name of entry ? path.slice(entry.name.length).split("/").slice(1) : []) {
      if (entry?.leftOut) return true;
      entry = this.list(entry).get(name);
    }
    return false;
  }

  savedInodes(snapshot: Snapshot): Set<string> {
    const entries = [...snapshot];
    for (const entry of entries) for (const child of this.list(entry).values()) entries.push(child);
    return new Set(entries.filter(({ leftOut }) => !leftOut).map(({ inode }) => inode));
  }

  /** All that the snapshot names and holds no copy of. */
  leftOut(snapshot: Snapshot): LeftOut[] {
    const found = snapshot.map((entry) => ({ path: entry.name, entry }));
    for (const { path, entry } of found) {
      for (const child of entry.partial ? this.list(entry).values() : []) {
        if (child.leftOut || child.partial) found.push({ path: childOf(path, child.name), entry: child });
      }
    }
    return found.filter(({ entry }) => entry.leftOut);
  }
}
