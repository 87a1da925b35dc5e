// git believes that it wrote a protected file itself. Its new index is put right before that takes effect.
import { writeFileSync, type BigIntStats } from "node:fs";
import { inDirectoryOf, MIB, objectId, readVersion, Refused, type Version } from "./files.js";
import {
  readIndexEntries,
  setAssumeUnchanged,
  setStats,
  updateChecksum,
  type IndexEntry,
} from "../../core/git/index-file.js";

/** What became of git's last change to one file. */
export interface Outcome {
  /** What the protected name has. */
  real: Version | undefined;
  /** Of that very version. */
  stats?: BigIntStats | undefined;
  isHeld: boolean;
}

export const INDEX_LIMIT: number = 256 * MIB;

/** `outcomes` go by the names in the index. Throws `Refused` if the new index stages content that is out of date. */
export function markIndex(lock: string, index: string, outcomes: Map<string, Outcome>): void {
  const bytes = readVersion(lock, INDEX_LIMIT)?.content;
  const entries = (bytes && readIndexEntries(bytes))?.filter(({ name, stage }) => stage === 0 && outcomes.has(name));
  if (!bytes || !entries?.[0]) return;
  for (const entry of entries) {
    const { real, stats, isHeld } = outcomes.get(entry.name) as Outcome;
    const isReal = describes(entry, real);
    if (isHeld && isReal) refuseIfNewlyStaged(entry, index);
    if (isHeld) setAssumeUnchanged(bytes, entry, !isReal);
    // git took these from the draft. `merge --abort` and `reset --keep` would take the difference for an edit.
    // Marked or not, a held file would stand in the way of every later switch and reset.
    if (stats && (isReal || isHeld)) setStats(bytes, entry, stats);
  }
  updateChecksum(bytes, entries[0]);
  inDirectoryOf(lock, (directory, name) => {
    const file = directory.child(name);
    try {
      // The run may have put anything there since. A second name could be a file that is not the run's to write.
      if (file.stats.isFile() && file.stats.nlink === 1n) writeFileSync(file.self, bytes, { flag: "r+" });
    } finally {
      file.close();
    }
  });
}

/** Throws as `markIndex` would, and changes nothing. */
export function checkStaged(lock: string, index: string, outcomes: Map<string, Outcome>): void {
  if (![...outcomes.values()].some(({ isHeld }) => isHeld)) return;
  const bytes = readVersion(lock, INDEX_LIMIT)?.content;
  for (const entry of (bytes && readIndexEntries(bytes)) ?? []) {
    const outcome = outcomes.get(entry.name);
    if (entry.stage === 0 && outcome?.isHeld && describes(entry, outcome.real)) refuseIfNewlyStaged(entry, index);
  }
}

/** The names that `index` has and its successor has not. None if either cannot be read. */
export function droppedFrom(index: string, lock: string): Set<string> {
  const [old, next] = [index, lock].map((file) => {
    const bytes = readVersion(file, INDEX_LIMIT)?.content;
    return bytes && readIndexEntries(bytes)?.map(({ name }) => name);
  });
  const kept = new Set(next);
  return new Set(next && old?.filter((name) => !kept.has(name)));
}

function describes({ id, executable }: IndexEntry, version: Version | undefined): boolean {
  return version?.executable === executable && objectId("blob", version.content, id.length) === id;
}

/** After a held conflict or removal there is no entry to mark, and `git add` would take the old file for the answer. */
function refuseIfNewlyStaged({ name }: IndexEntry, index: string): void {
  const bytes = readVersion(index, INDEX_LIMIT)?.content;
  if (bytes && readIndexEntries(bytes)?.some((entry) => entry.name === name && entry.stage === 0)) return;
  throw new Refused(`A change to ${name} is held, so git would stage its old content. Run \`runcage accept\` first.`);
}
