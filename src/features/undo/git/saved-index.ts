import { parentOf } from "../../../core/base/paths.js";
import { ASSUME_UNCHANGED, readIndexEntries } from "../../../core/git/index-file.js";
import type { Snapshot } from "../store/entry.js";
import type { Trees } from "../store/trees.js";

export interface StagedEntry {
  mode: number;
  id: string;
  stage: number;
  /** Holds the stage, and marks such as skip-worktree. */
  flags: number;
}

/** What an index stages, by the file's name. A file with a conflict has an entry for each side. */
export type Staged = Map<string, StagedEntry[]>;

/** Undefined if the index is damaged. One that is missing stages nothing. */
export function stagedIn(trees: Trees, snapshot: Snapshot, path: string): Staged | undefined {
  const staged: Staged = new Map();
  const index = trees.at(snapshot, path);
  if (!index) return staged;
  const bytes = trees.bytes(index);
  const entries =
    bytes && readIndexEntries(bytes, (name) => trees.bytes(trees.at(snapshot, `${parentOf(path)}/${name}`)));
  if (!entries) return undefined;
  for (const { name, mode, id, stage, flags } of entries) {
    staged.set(name, [...(staged.get(name) ?? []), { mode, id, stage, flags }]);
  }
  return staged;
}

export function namesThatDiffer(one: Staged, other: Staged): string[] {
  return [...new Set([...one.keys(), ...other.keys()])].filter((name) => !isSameStaged(one, other, name));
}

export function isSameStaged(one: Staged, other: Staged, name: string): boolean {
  return JSON.stringify(one.get(name)) === JSON.stringify(other.get(name));
}

/** A snapshot may have the mark of a held change, which is lifted later. That is nobody's work, and so no conflict. */
export function isSameButForMark(one: Staged, other: Staged, name: string): boolean {
  const unmarked = (staged: Staged): string =>
    JSON.stringify(staged.get(name)?.map((entry) => ({ ...entry, flags: entry.flags & ~ASSUME_UNCHANGED })) ?? null);
  return unmarked(one) === unmarked(other);
}
