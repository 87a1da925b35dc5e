import { changesOf, type Change } from "../diff/compare.js";
import type { Snapshot } from "../store/entry.js";
import type { RunRecord } from "../store/records.js";
import type { Trees } from "../store/trees.js";

/** Where git keeps content by its hash, relative to `.git`. */
const OBJECT = /^(?:modules\/.+\/)?(?:lfs\/objects|objects\/(?:[0-9a-f]{2}|pack))(?:\/|$)/s;

/** What an undo must mind in a git directory, where one file depends on another. */
export interface GitRules {
  /** An object that the run added, and that other work may need. */
  mustStay(change: Change): boolean;
  /** The run made this repository, and somebody has worked in it since. */
  hasLaterWork(change: Change): boolean;
}

/** The run's objects go only if all else in their git directory is going back to what it was. */
export async function gitRules(trees: Trees, record: RunRecord, present: Snapshot, whole: boolean): Promise<GitRules> {
  const since = await changesOf(trees, record, record.after ?? record.before, present);
  // What is back to its state before the run, as after an undo that was cut short, is nobody's later work.
  const fromStart = new Set((await changesOf(trees, record, record.before, present)).map(({ path }) => path));
  const inUse = new Set(since.filter(({ path }) => fromStart.has(path)).map(({ gitDirectory }) => gitDirectory));
  // Work in another worktree that went on during the run cannot be told from the run's.
  const isShared = (gitDirectory: string): boolean =>
    trees.at(record.before, `${gitDirectory}/worktrees`) !== undefined;
  const isNew = (gitDirectory: string): boolean => trees.at(record.before, gitDirectory) === undefined;
  return {
    mustStay({ path, gitDirectory }) {
      if (!gitDirectory || isNew(gitDirectory) || !OBJECT.test(path.slice(gitDirectory.length + 1))) return false;
      return !whole || inUse.has(gitDirectory) || isShared(gitDirectory);
    },
    hasLaterWork: ({ path, gitDirectory }) => path === gitDirectory && isNew(path) && inUse.has(path),
  };
}
