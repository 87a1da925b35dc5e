import { mkdirSync, renameSync, rmdirSync, unlinkSync } from "node:fs";
import { CageError, isDiskFullError } from "../../../core/contract/errors.js";
import { childOf, nameOf, parentOf } from "../../../core/base/paths.js";
import { errnoOf, messageOf } from "../../../core/base/errors.js";
import type { UndoResult } from "../../../core/contract/changes.js";
import { entryFromStats, isUnwritten } from "../snapshot/stat-entry.js";
import type { Pinned } from "../../../core/fs/pinned.js";
import type { Entry } from "../store/entry.js";
import { Cursor } from "./cursor.js";
import type { Step } from "./steps.js";
import { restoreLeaf, type Restorer } from "./restore.js";

export type Applied = Pick<UndoResult, "restored" | "removed" | "kept">;

interface Applying extends Restorer {
  cursor: Cursor;
  applied: Applied;
}

/** Wherever this is cut short, each path is as it was, as it is wanted, or missing, so a new plan can finish it. */
export async function applySteps(restorer: Restorer, roots: string[], steps: Step[]): Promise<Applied> {
  const applying: Applying = {
    ...restorer,
    cursor: new Cursor(roots),
    applied: { restored: [], removed: [], kept: [] },
  };
  const each = async (list: Step[], work: (applying: Applying, step: Step) => void | Promise<void>): Promise<void> => {
    for (const step of list) {
      try {
        await work(applying, step);
      } catch (cause) {
        throw stopped(step.path, cause);
      }
      await restorer.pause();
    }
  };
  const inTheWay = new Set<string>();
  for (const step of steps) if (isInTheWay(step) || inTheWay.has(parentOf(step.path))) inTheWay.add(step.path);
  // Files go first, since the disk may be full. A new directory may hold something that has yet to move back.
  const goesFirst = (step: Step): boolean => inTheWay.has(step.path) || removesFile(step);
  const first = steps.toReversed().filter(goesFirst);
  const last = steps.toReversed().filter((step) => !step.wanted && !goesFirst(step));
  try {
    await each(first, clear);
    await each(steps.filter(shrinksFile), restore);
    await each(
      steps.filter((step) => !shrinksFile(step)),
      restore,
    );
    await each(last, clear);
  } finally {
    applying.cursor.close();
  }
  return applying.applied;
}

function removesFile({ now, wanted }: Step): boolean {
  // probe undo-frees-room-first: false
  return !wanted && now?.type !== "directory";
}

function shrinksFile({ now, wanted }: Step): boolean {
  return now?.type === "file" && wanted?.type === "file" && wanted.size < now.size;
}

/** A rename replaces any file with any other, but not a directory, nor with one. */
function isInTheWay({ now, wanted, spare }: Step): boolean {
  if (!now || !wanted) return false;
  return spare !== undefined || (now.type === "directory") !== (wanted.type === "directory");
}

function clear({ cursor, applied }: Applying, step: Step): void {
  const { path, now, wanted, spare } = step;
  if (!now) return;
  const parent = cursor.enter(parentOf(path));
  if (spare) {
    applied.kept.push({ path, reason: spare, movedTo: moveAside(parent, path) });
    return;
  }
  if (now.type !== "directory") {
    assertUnchanged(parent, step);
    unlinkSync(parent.at(now.name));
  } else if (!removeIfEmpty(parent, now.name)) {
    applied.kept.push({ path, reason: "not-empty", ...(wanted && { movedTo: moveAside(parent, path) }) });
    return;
  }
  if (!wanted) applied.removed.push(path);
}

async function restore(applying: Applying, step: Step): Promise<void> {
  const { cursor, applied } = applying;
  const { path, now, wanted, movedTo } = step;
  if (!wanted) return;
  const isThere = now !== undefined && !isInTheWay(step);
  if (movedTo) {
    if (!moveBack(cursor, movedTo, path)) return;
  } else if (wanted.type === "directory") {
    if (!isThere) mkdirSync(cursor.enter(parentOf(path)).at(wanted.name), 0o700);
    cursor.enter(path).setModeOnClose(wanted.mode);
  } else {
    await replaceLeaf(applying, path, isThere ? now : undefined, wanted);
  }
  applied.restored.push(path);
}

async function replaceLeaf(applying: Applying, path: string, now: Entry | undefined, wanted: Entry): Promise<void> {
  const parent = applying.cursor.enter(parentOf(path));
  try {
    await restoreLeaf(applying, parent, wanted, () => assertUnchanged(parent, { path, now }));
  } catch (error) {
    // probe undo-replaces-on-full-disk: true
    if (!now || !isDiskFullError(error)) throw error;
    // There is no room for both, so the file that is there has to go first.
    assertUnchanged(parent, { path, now });
    unlinkSync(parent.at(now.name));
    await replaceLeaf(applying, path, undefined, wanted);
  }
}

/** What was written since the present was saved has no copy. */
function assertUnchanged(parent: Pinned, { path, now }: Pick<Step, "path" | "now">): void {
  const stats = parent.stat(nameOf(path));
  const isUnchanged = stats && now ? isUnwritten(entryFromStats(now.name, stats, 0), now) : !stats && !now;
  if (!isUnchanged) throw new Error("something else has just changed it");
}

function removeIfEmpty(parent: Pinned, name: string): boolean {
  try {
    rmdirSync(parent.at(name));
    return true;
  } catch (error) {
    if (errnoOf(error) === "ENOTEMPTY") return false;
    throw error;
  }
}

function moveAside(parent: Pinned, path: string): string {
  const name = nameOf(path);
  // Even at four bytes each, these characters fit into a name's 255 bytes, with room for the ending.
  const stem = `${[...name].slice(0, 58).join("")}.runcage-kept`;
  let fresh = stem;
  for (let number = 2; parent.stat(fresh); number++) fresh = `${stem}-${number}`;
  renameSync(parent.at(name), parent.at(fresh));
  return childOf(parentOf(path), fresh);
}

/** False if it lay in a directory that has been moved aside. */
function moveBack(cursor: Cursor, from: string, to: string): boolean {
  const source = new Cursor(cursor.roots);
  try {
    const target = cursor.enter(parentOf(to));
    assertUnchanged(target, { path: to, now: undefined });
    renameSync(source.enter(parentOf(from)).at(nameOf(from)), target.at(nameOf(to)));
    return true;
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return false;
    throw error;
  } finally {
    source.close();
  }
}

function stopped(path: string, cause: unknown): CageError {
  const code = isDiskFullError(cause) ? "DISK_FULL" : "UNDO_FAILED";
  const why = errnoOf(cause) && !(cause instanceof CageError) ? errnoOf(cause) : messageOf(cause).replace(/\.$/, "");
  return new CageError(code, `The undo stopped at ${path}: ${why}. Nothing is lost; mend that, and run it again.`, {
    cause,
  });
}
