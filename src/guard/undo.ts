// The part of an undo that concerns protected files, which the snapshots leave out.
import { existsSync } from "node:fs";
import { fsPath } from "../core/base/names.js";
import { isBelow, nameOf, parentOf } from "../core/base/paths.js";
import type { UndoResult } from "../core/contract/changes.js";
import {
  digestOf,
  installProtected,
  installUnderLock,
  isSame,
  makeDirectory,
  readVersion,
  removeIfEmpty,
  type Version,
} from "./files/versions.js";
import { indexesAbove, liftMarks } from "./held/marks.js";
import { dropHeld, isByGit, readHeld } from "./stored/held.js";
import { readInstalled, writeInstalled, type Installed } from "./stored/journal.js";

/** What an undo was asked for. Without paths, everything counts as named. */
interface NamedPaths {
  hasPaths: boolean;
  isNamed(path: string): boolean;
}

/** The protected files that were changed for a run, and by someone else since. */
export function changedSinceInstalled(stateDir: string, id: string): string[] {
  return readInstalled(stateDir, id).flatMap(({ path, before, after }) => {
    try {
      const now = readVersion(path);
      return isSame(now, before) || digestOf(now) === after ? [] : path;
    } catch {
      return path;
    }
  });
}

/** Completes an undo with the protected files that were changed for the run. One that has changed since is kept. */
export function undoInstalled(stateDir: string, result: UndoResult, { hasPaths, isNamed }: NamedPaths): UndoResult {
  const restored = [...result.restored];
  const removed = [...result.removed];
  const kept = [...result.kept];
  const installed = readInstalled(stateDir, result.id);
  for (const change of installed.filter(({ path }) => isNamed(path))) {
    const { path, before } = change;
    try {
      const now = readVersion(path);
      if (isSame(now, before)) continue;
      putBack(change, now);
      if (before) restored.push(path);
      else removed.push(path);
      if (result.savedAs) writeInstalled(stateDir, result.savedAs, { path, before: now, after: digestOf(before) });
    } catch {
      kept.push({ path, reason: "protected" });
    }
  }
  const held = readHeld(stateDir);
  liftRestoredMarks(stateDir, [...held.map(({ path }) => path), ...installed.map(({ path }) => path)]);
  // git's index is back too, and no longer wants these.
  for (const record of held) {
    if (!hasPaths && record.id === result.id && isByGit(record)) dropHeld(stateDir, record.path);
  }
  const isGone = ({ path }: { path: string }): boolean =>
    removed.some((file) => isBelow(file, path)) && !existsSync(fsPath(path));
  return { ...result, restored, removed, kept: kept.filter((each) => !isGone(each)) };
}

function putBack({ path, before, after }: Installed, now: Version | undefined): void {
  if (digestOf(now) !== after) throw new Error("It has changed since.");
  makeDirectory(parentOf(path));
  if (/^config(?:\.worktree)?$/.test(nameOf(path))) installUnderLock(path, before, now);
  else installProtected(path, before, now);
  if (!before) removeEmptyParents(parentOf(path));
}

/** Such as `.husky`, which the snapshot does not know. */
function removeEmptyParents(path: string): void {
  const isProtected = nameOf(path).startsWith(".") || path.endsWith("/.git/hooks");
  if (isProtected && removeIfEmpty(path)) removeEmptyParents(parentOf(path));
}

/** The index that has come back may be one from a time when a run had it marked. */
function liftRestoredMarks(stateDir: string, paths: string[]): void {
  for (const checkout of indexesAbove(paths)) {
    try {
      liftMarks(stateDir, checkout);
    } catch {
      // A git has the lock. The undo is done all the same, and the next run there lifts them.
    }
  }
}
