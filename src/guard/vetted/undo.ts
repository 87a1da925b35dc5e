import { existsSync, rmdirSync } from "node:fs";
import { resolve } from "node:path";
import { realDirectory } from "../../core/base/choose-run.js";
import { fsPath } from "../../core/base/names.js";
import { isBelow, isWithinAny, nameOf, parentOf } from "../../core/base/paths.js";
import type { UndoOptions, UndoResult } from "../../core/contract/changes.js";
import { digestOf, inDirectoryOf, installVersion, isSame, makeDirectory, readVersion, type Version } from "./files.js";
import { dropHeld, readHeld } from "./held/store.js";
import { installProtected } from "./install.js";
import { readInstalled, writeInstalled, type Installed } from "./journal.js";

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
export function undoInstalled(stateDir: string, result: UndoResult, options: UndoOptions): UndoResult {
  if (!result.ok) return result;
  const paths = (options.paths ?? []).map((path) => resolve(realDirectory(options.cwd), path));
  const isChosen = ({ path }: { path: string }): boolean => paths.length === 0 || isWithinAny(path, paths);
  const [restored, removed, kept] = [[...result.restored], [...result.removed], [...result.kept]];
  for (const change of readInstalled(stateDir, result.id).filter(isChosen)) {
    const { path, before } = change;
    try {
      const now = readVersion(path);
      if (isSame(now, before)) continue;
      putBack(change, now);
      (before ? restored : removed).push(path);
      if (result.savedAs) writeInstalled(stateDir, result.savedAs, { path, before: now, after: digestOf(before) });
    } catch {
      kept.push({ path, reason: "protected" });
    }
  }
  // git's index is back too, and no longer wants these.
  for (const record of readHeld(stateDir)) {
    if (paths.length === 0 && record.id === result.id && record.tracked) dropHeld(stateDir, record.path);
  }
  const isGone = ({ path }: { path: string }): boolean =>
    removed.some((file) => isBelow(file, path)) && !existsSync(fsPath(path));
  return { ...result, restored, removed, kept: kept.filter((each) => !isGone(each)) };
}

function putBack({ path, before, after }: Installed, now: Version | undefined): void {
  if (digestOf(now) !== after) throw new Error("It has changed since.");
  makeDirectory(parentOf(path));
  if (!/^config(?:\.worktree)?$/.test(nameOf(path))) installProtected(path, before, now);
  else installVersion(path, before, `${nameOf(path)}.lock`, () => isSame(readVersion(path), now));
  if (!before) removeIfEmpty(parentOf(path));
}

/** Such as `.husky`, which the snapshot does not know. */
function removeIfEmpty(path: string): void {
  if (!nameOf(path).startsWith(".") && !path.endsWith("/.git/hooks")) return;
  try {
    inDirectoryOf(path, (directory, name) => rmdirSync(directory.at(name)));
    removeIfEmpty(parentOf(path));
  } catch {
    // It is in use.
  }
}
