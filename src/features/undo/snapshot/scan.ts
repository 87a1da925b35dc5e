import { readlinkSync } from "node:fs";
import { CageError } from "../../../core/contract/errors.js";
import { decodeName } from "../../../core/base/names.js";
import { childOf } from "../../../core/base/paths.js";
import { errnoOf } from "../../../core/base/errors.js";
import type { LeftOutReason } from "../../../core/contract/changes.js";
import { SNAPSHOT_LIMITS } from "../store/limits.js";
import { identityOf, isSavedDirectory, type Entry } from "../store/entry.js";
import type { Objects } from "../store/objects.js";
import type { Pause } from "../../../core/base/pace.js";
import type { Exclusions } from "../store/records.js";
import { readListing, type Listing } from "../store/trees.js";
import { entryFromStats } from "./stat-entry.js";
import type { Pinned } from "../../../core/fs/pinned.js";
import { saveFile } from "./save-file.js";
import { zoneOf, type Named, type NewSecrets } from "./secrets.js";

/** One snapshot in the making. */
export interface Scan {
  objects: Objects;
  exclusions: Exclusions;
  secrets: NewSecrets;
  /** By path, from the helper. */
  stamps: Map<string, string>;
  sinceMs: number;
  /** What a killed undo may have left of a file. */
  draftName: string;
  /** Whether to read what the owner's permission bits close. Before a run, no mode of the user's is touched. */
  unlocks: boolean;
  /** What has been read so far. */
  used: { entries: number; bytes: number };
  /** Looked up when the first file has to be read. */
  mapped?: Set<string>;
  pause: Pause;
}

export interface Place extends Named {
  /** What an earlier snapshot had here. */
  earlier: Entry | undefined;
}

/** Stores a directory with all beneath it, less what is unchanged since `earlier`. It closes `directory`. */
export async function scanDirectory(scan: Scan, directory: Pinned, name: string, place: Place): Promise<Entry> {
  try {
    const entry = entryFromStats(name, directory.stats, scan.sinceMs);
    const stamp = scan.stamps.get(place.path) ?? "";
    const { earlier } = place;
    const isUnchanged = stamp !== "" && isSavedDirectory(earlier) && earlier.stamp === stamp;
    if (isUnchanged && scan.objects.has(earlier.content, earlier.size)) return earlier;
    // probe snapshot-unlocks: remove
    if (scan.unlocks) directory.unlock(0o500);
    const children = await scanChildren(scan, directory, place);
    const list = Buffer.from(JSON.stringify(children));
    const isSettled = entry.stamp !== "" && children.every((child) => child.stamp !== "");
    return {
      ...entry,
      content: scan.objects.put(list),
      size: list.length,
      stamp: isSettled ? stamp : "",
      ...(children.some((child) => child.leftOut || child.partial) && { partial: true }),
    };
  } finally {
    directory.close();
  }
}

async function scanChildren(scan: Scan, directory: Pinned, place: Place): Promise<Entry[]> {
  const names = directory.names().filter((name) => name !== scan.draftName);
  const earlier = earlierListing(scan.objects, place.earlier);
  const children: Entry[] = [];
  const flags = await scan.secrets.flagsOf(place, names);
  for (const name of names) {
    const child = await scanEntry(scan, directory, name, {
      path: childOf(place.path, name),
      flags: flags.get(name) ?? 0,
      depth: place.depth + 1,
      zone: zoneOf(place),
      earlier: earlier.get(name),
    });
    if (child) children.push(child);
    await scan.pause();
  }
  return children;
}

/** Undefined for what has gone meanwhile. */
async function scanEntry(scan: Scan, parent: Pinned, name: string, place: Place): Promise<Entry | undefined> {
  const stats = parent.stat(name);
  if (!stats) return undefined;
  const entry = entryFromStats(name, stats, scan.sinceMs);
  const byPath = scan.exclusions.paths[place.path];
  // probe snapshot-skips-holes: false
  if (byPath) return { ...entry, leftOut: byPath, stamp: entry.type === "directory" ? "excluded" : entry.stamp };
  // The helper's stamps know nothing of the reasons below, so such an entry has none, and is judged afresh each time.
  const without = (leftOut: LeftOutReason): Entry => ({ ...entry, leftOut, stamp: "" });
  const moved = scan.exclusions.identities[identityOf(entry)];
  // probe snapshot-follows-moves: remove
  if (moved) return without(moved);
  // probe snapshot-judges-names: false
  if (scan.secrets.hasSecretName(entry, parent, place)) return without("secret");
  // probe snapshot-judges-hard-links: false
  if (entry.hardLinked && (await scan.secrets.isLinkedToSecret(stats))) return without("link-to-secret");
  scan.used.entries++;
  if (scan.used.entries > SNAPSHOT_LIMITS.entries) return without("too-large");
  if (entry.type === "directory" && place.depth > SNAPSHOT_LIMITS.depth) return without("too-deep");
  try {
    if (entry.type === "directory") return await scanDirectory(scan, parent.subdirectory(name), name, place);
    if (entry.type === "file") return await saveFile(scan, parent, entry, place);
    return entry.type === "link" ? { ...entry, content: decodeName(readlinkSync(parent.at(name), "buffer")) } : entry;
  } catch (error) {
    // Only a failure on the tree itself, not one of the store.
    if (!String((error as NodeJS.ErrnoException).path).startsWith("/proc/self/fd/")) throw error;
    if (errnoOf(error) === "ENOENT") return undefined;
    if (["EACCES", "EPERM", "ENOTDIR", "EINVAL"].includes(errnoOf(error) ?? "")) return without("unreadable");
    throw error;
  }
}

function earlierListing(objects: Objects, earlier: Entry | undefined): Listing {
  try {
    return readListing(objects, earlier);
  } catch (error) {
    // It only saves time, so a damaged one is as good as none.
    if (error instanceof CageError) return new Map();
    throw error;
  }
}
