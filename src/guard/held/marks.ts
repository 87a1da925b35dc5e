// While git's change to a protected file is held, the index has the new content and the file the old. Inside a run, a
// mark hides that difference, or the next `git commit -a` would take the change back. Outside, git must see the file.
// So each run sets the marks that it needs, and none outlives its run.
import { listRuns } from "../../core/audit/live.js";
import { isWithin } from "../../core/base/names.js";
import { isBelow, parentOf } from "../../core/base/paths.js";
import type { IndexEntry } from "../../core/git/index-file.js";
import { Disk } from "../../core/policy/disk.js";
import { gitDirectoriesOf } from "../../core/policy/git/pointers.js";
import {
  changedIndex,
  describes,
  hasContentOf,
  hasOurMark,
  isMarked,
  liftMark,
  readIndex,
  replaceIndex,
  setMark,
  statsIn,
} from "../files/index.js";
import { statsAt } from "../files/versions.js";
import { olderCopies } from "../stored/copies.js";
import { isByGit, readHeld, writeHeld } from "../stored/held.js";
import type { HeldRecord } from "../stored/kinds.js";
import { examineHeld, type Examined } from "./waiting.js";

export interface CheckoutIndex {
  root: string;
  /** The path of its index. */
  index: string;
}

interface Lifting {
  /** The run that is ending. */
  endingRun?: string;
  /** The paths whose changes have just been accepted or discarded, and so need no mark in any run. */
  released?: string[];
}

/** Marks the files of those changes that git made and that still wait. Fails with EEXIST while a git holds the lock. */
export function markHeld({ root, index: path }: CheckoutIndex, records: HeldRecord[]): void {
  const own = records.filter((record) => isByGit(record) && isBelow(record.path, root)).map(examineHeld);
  const waiting = new Map(own.filter(({ isWaiting }) => isWaiting).map((each) => [each.record.path, each]));
  const index = waiting.size > 0 ? readIndex(path) : undefined;
  if (!index) return;
  const heldFor = ({ name }: IndexEntry): Examined | undefined => waiting.get(`${root}/${name}`);
  const chosen = index.entries.filter((entry) => {
    const held = heldFor(entry);
    return held && entry.stage === 0 && !isMarked(entry) && !describes(entry, held.real);
  });
  if (chosen.length === 0) return;
  replaceIndex(
    index,
    changedIndex(index, chosen, (bytes, entry) => setMark(bytes, entry, heldFor(entry)?.stats)),
  );
}

/** Lifts the guard's marks that no live run needs, and none of the user's. Fails with EEXIST while a git holds the lock. */
export function liftMarks(stateDir: string, { root, index: path }: CheckoutIndex, lifting: Lifting = {}): void {
  const index = readIndex(path);
  if (!index) return;
  const records = new Map(readHeld(stateDir).map((record) => [record.path, record]));
  const chosen = index.entries.filter((entry) => {
    if (!isMarked(entry) && !hasOurMark(entry)) return false;
    const file = `${root}/${entry.name}`;
    const record = records.get(file);
    // A git outside that writes the file anew keeps the mark, and loses the sign of whose it is.
    if (hasOurMark(entry) || record?.byGit)
      return !record || lifting.released?.includes(file) || !isNeeded(stateDir, record, lifting);
    // probe unsigned-marks-are-lifted: remove
    if (isUnsignedMark(stateDir, file, entry, record)) return true;
    // probe users-marks-stay: true
    return false;
  });
  if (chosen.length > 0) replaceIndex(index, changedIndex(index, chosen, liftMark));
  for (const record of records.values()) {
    const isMigrated = record.tracked && indexAbove(record.path)?.index === path;
    if (isMigrated) writeHeld(stateDir, { ...record, byGit: true, tracked: undefined });
  }
}

/** The nearest checkout around each path, once. */
export function indexesAbove(paths: string[]): CheckoutIndex[] {
  const found = paths.flatMap((path) => indexAbove(path) ?? []);
  return [...new Map(found.map((each) => [each.index, each])).values()];
}

function indexAbove(path: string): CheckoutIndex | undefined {
  const disk = new Disk();
  for (let root = parentOf(path); root !== "/"; root = parentOf(root)) {
    if (disk.stat(`${root}/.git`)) return { root, index: `${gitDirectoriesOf(disk, root).own}/index` };
  }
  return undefined;
}

/** The run that made the change has marked the file, and so has each that started there afterwards. */
function isNeeded(stateDir: string, { id, path, workspace, startedAt }: HeldRecord, { endingRun }: Lifting): boolean {
  // probe marks-of-live-runs-stay: []
  const others = listRuns(stateDir).filter((run) => run.id !== endingRun);
  const isThere = (place: string): boolean => place === workspace || isWithin(path, place);
  return others.some((run) => run.id === id || (run.startedAt >= startedAt && isThere(run.workspace)));
}

/**
 * Marks that were stored before they had a device number of their own look like the user's. A held change may still
 * say that it has one. If not, the entry gives it away: it has the size of one version and the id of another.
 */
function isUnsignedMark(stateDir: string, path: string, entry: IndexEntry, record: HeldRecord | undefined): boolean {
  if (record?.tracked) return true;
  if (record?.saved) return false;
  const seen = statsIn(entry);
  const held = record && examineHeld(record);
  if (held && !held.real) return true;
  const isStillThere = Number(BigInt.asUintN(32, statsAt(path)?.ino ?? 0n)) === seen.inode;
  // Accepting a change keeps a copy of the file that it replaces.
  const versions = held?.real && isStillThere ? [held.real] : olderCopies(stateDir, path, seen.modifiedMs);
  return (
    versions.some(({ content }) => content.length === seen.size) && !versions.some((each) => hasContentOf(entry, each))
  );
}
