import { changesOf } from "../changes/compare.js";
import type { Change } from "../store/entry.js";
import type { Snapshot } from "../store/entry.js";
import type { RunRecord } from "../store/records.js";
import type { Trees } from "../store/trees.js";
import { workElsewhere } from "./other-worktrees.js";

/** Where git keeps content by its hash, relative to `.git`. */
const OBJECT = /^(?:modules\/.+\/)?(?:lfs\/objects|objects\/(?:[0-9a-f]{2}|pack))(?:\/|$)/s;

/** What an undo must mind in a git directory, where one file depends on another. */
export interface GitRules {
  /** An object that the run added, and that other work may need. */
  mustStay(change: Change): boolean;
  /** The run made this repository, and somebody has worked in it since. */
  hasLaterWork(change: Change): boolean;
  /** Somebody did this in another worktree while the run lasted. */
  isWorkElsewhere(change: Change): boolean;
  /** The objects that are gone, as after a later `git gc`, and that the refs or the index among `chosen` may need. */
  objectsFor(chosen: Change[]): Change[];
}

/** The run's objects go only if all else in their git directory is going back to what it was. */
export async function gitRules(
  trees: Trees,
  record: RunRecord,
  present: Snapshot,
  changes: Change[],
  whole: boolean,
): Promise<GitRules> {
  const since = await changesOf(trees, record, record.after ?? record.before, present);
  // What is back to its state before the run, as after an undo that was cut short, is nobody's later work.
  const sinceStart = await changesOf(trees, record, record.before, present);
  const fromStart = new Set(sinceStart.map(({ path }) => path));
  const inUse = new Set(since.filter(({ path }) => fromStart.has(path)).map(({ gitDirectory }) => gitDirectory));
  const elsewhere = whole ? workElsewhere(trees, record, present, changes) : [];
  const elsewherePaths = new Set(elsewhere.map(({ path }) => path));
  for (const { gitDirectory } of elsewhere) inUse.add(gitDirectory);
  // The objects of work in another worktree that went on during the run cannot be told from the run's.
  const isShared = (gitDirectory: string): boolean =>
    trees.at(record.before, `${gitDirectory}/worktrees`) !== undefined;
  const isNew = (gitDirectory: string): boolean => trees.at(record.before, gitDirectory) === undefined;
  return {
    mustStay(change) {
      const { gitDirectory } = change;
      if (!gitDirectory || isNew(gitDirectory) || !isObject(change)) return false;
      // probe undo-spares-objects: without inUse.has(gitDirectory)
      return !whole || inUse.has(gitDirectory) || isShared(gitDirectory);
    },
    hasLaterWork: ({ path, gitDirectory }) => path === gitDirectory && isNew(path) && inUse.has(path),
    isWorkElsewhere: ({ path }) => elsewherePaths.has(path),
    objectsFor(chosen) {
      if (record.undone) return [];
      const paths = new Set(chosen.map(({ path }) => path));
      const returning = chosen.filter((change) => change.before && !isObject(change));
      const needy = new Set(returning.map(({ gitDirectory }) => gitDirectory));
      const gone = sinceStart.filter((change) => !change.after && isObject(change) && needy.has(change.gitDirectory));
      // git warns of a second bitmap.
      return gone.filter(({ path }) => !paths.has(path) && !path.endsWith(".bitmap"));
    },
  };
}

function isObject({ path, gitDirectory }: Change): boolean {
  return gitDirectory !== undefined && OBJECT.test(path.slice(gitDirectory.length + 1));
}
