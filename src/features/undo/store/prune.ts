import { rmSync } from "node:fs";
import { CageError } from "../../../core/contract/errors.js";
import { DAY_MS } from "../../../core/state/gc.js";
import type { Budget } from "./limits.js";
import type { Pause } from "../../../core/base/pace.js";
import { readRecords, removeRecord, type RunRecord } from "./records.js";
import { namesIn } from "../../../core/fs/read.js";
import type { Store } from "./store.js";
import { readListing } from "./trees.js";

/** Pruning reads the whole store, so it waits until that is worth it. */
const SLACK = 1.25;

export interface Pruning {
  budget: Budget;
  /** The runs that are live. Their records stay. */
  liveIds: string[];
  pause: Pause;
  dryRun?: boolean;
}

/** `records` are newest first. */
export function isOverBudget(records: RunRecord[], budget: Budget): boolean {
  // The oldest record's additions are, for the most part, what the newest still uses.
  const added = records.slice(0, -1).reduce((sum, { addedBytes }) => sum + addedBytes, 0);
  if (records.length > budget.runs * SLACK || added > budget.bytes) return true;
  return records.some((record) => ageInDays(record) > budget.days * SLACK);
}

/** Removes the records past the budget and every object that no other uses, and returns those records. Call with the lock held. */
export async function pruneStore(store: Store, pruning: Pruning): Promise<{ id: string; reason: string }[]> {
  const { budget, liveIds, pause } = pruning;
  const used = new Set<string>();
  const dropped: { id: string; reason: string }[] = [];
  let kept = 0;
  let olderBytes = 0;
  for (const record of readRecords(store)) {
    const more = await objectsOf(store, record, used, pause);
    if (kept > 0) olderBytes += more.bytes;
    let reason: string | undefined;
    if (olderBytes > budget.bytes) reason = "past the size that a workspace keeps";
    if (kept >= budget.runs) reason = `not among its workspace's newest ${budget.runs}`;
    if (ageInDays(record) > budget.days) reason = `older than ${budget.days} days`;
    // probe prune-spares-live-runs: false
    const isLive = liveIds.includes(record.id);
    if (reason && !isLive) {
      dropped.push({ id: record.id, reason });
    } else {
      kept++;
      for (const hash of more.hashes) used.add(hash);
    }
  }
  if (pruning.dryRun) return dropped;
  // Records first: wherever this is cut short, none is left without its objects.
  for (const { id } of dropped) removeRecord(store, id);
  await sweep(store, used, pause);
  if (kept === 0) rmSync(store.directory, { recursive: true, force: true });
  return dropped;
}

function ageInDays({ startedAt }: RunRecord): number {
  return (Date.now() - Date.parse(startedAt)) / DAY_MS;
}

/** The objects of a record that are not yet among `used`. */
async function objectsOf(
  { objects }: Store,
  { before, after = [], installed = [], findings }: RunRecord,
  used: Set<string>,
  pause: Pause,
): Promise<{ hashes: Set<string>; bytes: number }> {
  const hashes = new Set<string>(findings ? [findings] : []);
  let bytes = 0;
  const sides = installed.flatMap((change) => [change.before ?? [], change.after ?? []].flat());
  const pending = [...before, ...after, ...sides];
  for (let entry = pending.pop(); entry; entry = pending.pop()) {
    const isDirectory = entry.type === "directory";
    // A file may hold the very bytes of a directory's list, and must not pass for that list's having been read.
    const key = isDirectory ? `${entry.content}/` : entry.content;
    if (entry.leftOut || (!isDirectory && entry.type !== "file") || used.has(key) || hashes.has(key)) continue;
    hashes.add(key);
    bytes += entry.size;
    if (!isDirectory) continue;
    try {
      for (const child of readListing(objects, entry).values()) pending.push(child);
    } catch (error) {
      // What lay in a damaged list is out of reach anyway.
      if (!(error instanceof CageError)) throw error;
    }
    await pause();
  }
  return { hashes, bytes };
}

async function sweep({ objects, directory }: Store, used: Set<string>, pause: Pause): Promise<void> {
  rmSync(`${objects.directory}/draft`, { force: true });
  rmSync(`${directory}/ignore`, { force: true, recursive: true });
  for (const start of namesIn(objects.directory)) {
    for (const rest of namesIn(`${objects.directory}/${start}`)) {
      const hash = start + rest;
      if (!used.has(hash) && !used.has(`${hash}/`)) rmSync(objects.pathOf(hash), { recursive: true });
      await pause();
    }
  }
}
