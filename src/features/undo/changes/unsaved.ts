// A snapshot does not look into a directory that it leaves out. The run's record still says what the run did there.
import { constants } from "node:fs";
import { memoized } from "../../../core/base/memo.js";
import { parentOf } from "../../../core/base/paths.js";
import type { ChangedFile, FileType } from "../../../core/contract/changes.js";
import type { Stamp, Touch, WriteRecord } from "../../../core/helper/write-record.js";
import { statsAt } from "../../../guard/files/versions.js";
import { identityOf, isSavedDirectory, type Snapshot } from "../store/entry.js";
import type { LeftOut, Trees } from "../store/trees.js";

/** In the order of the record. */
export function unsavedChanges(trees: Trees, before: Snapshot, after: Snapshot, { paths }: WriteRecord): ChangedFile[] {
  const [atStart, atEnd] = [directoriesWithoutCopy(trees, before), directoriesWithoutCopy(trees, after)];
  const directories = new Map([...atEnd, ...atStart].map(({ path, entry }) => [path, entry.leftOut]));
  const [movedAway, movedIn] = [elsewhereIn(atEnd, atStart), elsewhereIn(atStart, atEnd)];
  if (directories.size === 0) return [];
  // Where a saved directory has become an unsaved one, the snapshots know what it held.
  const wereSaved = new Set(atEnd.map(({ path }) => path).filter((path) => isSavedDirectory(trees.at(before, path))));
  const parents = new Set([...paths.keys()].map(parentOf));
  const leftOutAround = memoized((directory: string): string => {
    let above = directory;
    while (above !== "/" && !directories.has(above)) above = parentOf(above);
    return above;
  });
  const changes: ChangedFile[] = [];
  for (const [path, touches] of paths) {
    const above = leftOutAround(parentOf(path));
    const leftOut = directories.get(above);
    // A directory that was moved is a change of its own, and what went along is none.
    const wentAlong =
      touches.length === 1 &&
      (touches[0]?.kind === "place" ? movedIn.has(above) : touches[0]?.kind === "remove" && movedAway.has(above));
    const isInSnapshot = wereSaved.has(above) && trees.at(before, path) !== undefined;
    const status = leftOut && !wentAlong && !isInSnapshot && statusOf(path, touches);
    if (!status) continue;
    const stamp = touches.at(-1)?.placed ?? touches.at(-1)?.found;
    const type = parents.has(path) ? "directory" : typeOf(stamp);
    if (type !== "directory" || status !== "modified")
      changes.push({ path, status, type, inGitDirectory: false, leftOut });
  }
  return changes;
}

function directoriesWithoutCopy(trees: Trees, snapshot: Snapshot): LeftOut[] {
  return trees
    .leftOut(snapshot)
    .filter(({ entry: { type, leftOut } }) => type === "directory" && leftOut !== "secret" && leftOut !== "protected");
}

/** The paths of those `directories` that `other` has at another path. */
function elsewhereIn(other: LeftOut[], directories: LeftOut[]): Set<string> {
  const places = new Map(other.map(({ path, entry }) => [identityOf(entry), path]));
  return new Set(
    directories.filter(({ path, entry }) => (places.get(identityOf(entry)) ?? path) !== path).map(({ path }) => path),
  );
}

/** Undefined if the path is as it was. */
function statusOf(path: string, touches: Touch[]): ChangedFile["status"] | undefined {
  const found = touches[0]?.found;
  const last = touches.findLast(({ kind }) => kind !== "metadata");
  if (!found) return last && last.kind !== "remove" ? "added" : undefined;
  // git tries to remove the directories above a file, and a file may be opened for writing and left alone.
  const isReplaced = last?.kind !== "remove" && touches.some(({ kind }) => kind === "remove" || kind === "place");
  if (isReplaced) return "modified";
  if (last?.kind === "remove" && typeOf(found) !== "directory") return "deleted";
  const now = statsAt(path);
  if (!now) return "deleted";
  const isSame =
    Number(now.mode) === found.mode && Number(now.size) === found.size && String(now.mtimeNs) === found.modifiedNs;
  return isSame ? undefined : "modified";
}

/** The record does not tell the type of what the run made, so a new link or empty directory passes for a file. */
function typeOf(stamp: Stamp | null | undefined): FileType {
  const type = (stamp?.mode ?? 0) & constants.S_IFMT;
  if (type === constants.S_IFDIR) return "directory";
  return type === constants.S_IFLNK ? "link" : "file";
}
