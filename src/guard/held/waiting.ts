// What has become of a held change, and what the person is told while it waits.
import type { BigIntStats } from "node:fs";
import { listSome } from "../../core/base/lists.js";
import type { Warning } from "../../core/contract/errors.js";
import { digestOf, isSame, readVersion, statsAt, type Version } from "../files/versions.js";
import { heldVersion, isByGit } from "../stored/held.js";
import type { HeldRecord } from "../stored/kinds.js";

export interface Examined {
  record: HeldRecord;
  /** What the path has now. */
  real: Version | undefined;
  stats: BigIntStats | undefined;
  /** The path has what the run saw, and not yet what it wanted. */
  isWaiting: boolean;
  /** The path has neither. */
  isOutdated: boolean;
}

const MOST_NAMED = 5;

export function examineHeld(record: HeldRecord): Examined {
  // Before the content, so that an edit in between shows in them.
  const stats = statsAt(record.path);
  try {
    const real = readVersion(record.path);
    const isDone = isSame(real, heldVersion(record));
    const isAsSeen = digestOf(real) === record.base;
    return { record, real, stats, isWaiting: isAsSeen && !isDone, isOutdated: !isAsSeen && !isDone };
  } catch {
    // A link or a directory has taken its place.
    return { record, real: undefined, stats, isWaiting: false, isOutdated: true };
  }
}

/** Of the run's own held changes, and of git's from earlier runs in its workspace, which git shows as the user's edits. */
export function heldWarnings(records: HeldRecord[], run: { id: string; workspace: string }): Warning[] {
  const own = records.filter(({ id }) => id === run.id);
  const older = records.filter((record) => record.id !== run.id && record.workspace === run.workspace);
  const waiting = older.filter((record) => isByGit(record) && examineHeld(record).isWaiting);
  return [
    ...warningFor(own, `The run's changes to ${named(own, MOST_NAMED)} are held: the files are as they were.`),
    ...warningFor(waiting, `git's change to ${named(waiting, 1)} is still held, so the file has its old content.`),
  ];
}

function warningFor(records: HeldRecord[], cause: string): Warning[] {
  const [first] = records;
  if (!first) return [];
  const sentences = [
    cause,
    `\`runcage accept ${first.id}\` shows the changes and installs them; with --discard it drops them.`,
  ];
  const byGit = records.filter(isByGit);
  const conflicts = byGit.filter((record) => /^<{7} /m.test(heldVersion(record)?.content.toString("latin1") ?? ""));
  if (conflicts.length > 0)
    sentences.push(`git found a conflict in ${named(conflicts, MOST_NAMED)}, which you will see only after accepting.`);
  if (byGit.length > 0)
    sentences.push("Do that before you commit: your git takes the old content for an edit of yours.");
  return [{ code: "CHANGES_HELD", message: sentences.join(" ") }];
}

function named(records: HeldRecord[], most: number): string {
  return listSome(
    records.map(({ path }) => path),
    most,
  );
}
