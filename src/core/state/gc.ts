import { lstatSync } from "node:fs";
import { messageOf } from "../base/errors.js";
import type { GcResult } from "../contract/changes.js";
import { namesIn } from "../fs/read.js";
import { DRAFT_NAME } from "../fs/replace.js";
import { statePath, type Chore, type GcContext, type Kind, type Sweeper } from "./kind.js";
import { removeTree } from "./remove-tree.js";

export const DAY_MS = 86_400_000;

/** Sweeps each kind. One failure does not keep the rest from being done. */
export async function collectGarbage(kinds: Kind[], context: GcContext): Promise<GcResult> {
  const result: GcResult = { removed: [], failed: [] };
  for (const kind of kinds) {
    const fail = (path: string, error: unknown): void =>
      void result.failed.push({ kind: kind.name, path, reason: messageOf(error) });
    let chores: Chore[] = [];
    try {
      chores = [...(await kind.sweep(context, kind)), ...oldDrafts(context, kind)];
    } catch (error) {
      fail(statePath(context.stateDir, kind), error);
    }
    for (const chore of chores) {
      try {
        const removed = await chore.collect();
        result.removed.push(...removed.map((garbage) => ({ kind: kind.name, ...garbage })));
      } catch (error) {
        fail(chore.path, error);
      }
    }
  }
  return result;
}

/** The sweeper of a kind that `gc` leaves alone. */
export const leaveAlone: Sweeper = () => [];

/** The lifetime and the sweeper of a kind whose entries go some days after they were last written. */
export function keptForDays(
  days: number,
  reason: string = `it is more than ${days} days old`,
): Pick<Kind, "lifetime" | "sweep"> {
  return {
    lifetime: `${days} days`,
    sweep: (context, kind) =>
      entriesOf(context, kind)
        .filter((path) => isOlderThan(path, days))
        .map((path) => removal(context, path, reason)),
  };
}

/** The paths of a kind's entries. Unlike `keysOf` it changes nothing, as a dry run must not. */
export function entriesOf({ stateDir }: Pick<GcContext, "stateDir">, kind: Kind): string[] {
  const directory = statePath(stateDir, kind);
  return namesIn(directory)
    .filter((name) => kind.key?.test(name))
    .map((name) => `${directory}/${name}`);
}

/** The chore of removing a file or a tree. */
export function removal({ dryRun }: GcContext, path: string, reason: string): Chore {
  return {
    path,
    async collect() {
      if (!dryRun) await removeTree(path);
      return [{ path, reason }];
    },
  };
}

/** By its time of modification. False for what is missing. */
export function isOlderThan(path: string, days: number): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats !== undefined && Date.now() - stats.mtimeMs > days * DAY_MS;
}

function oldDrafts(context: GcContext, kind: Kind): Chore[] {
  if (!kind.key) return [];
  return entriesOf(context, { ...kind, key: DRAFT_NAME })
    .filter((path) => isOlderThan(path, 1))
    .map((path) => removal(context, path, "it was left half made"));
}
