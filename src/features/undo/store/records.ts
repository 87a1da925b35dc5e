import { renameSync, rmSync } from "node:fs";
import { newestFirst, type ChoosableRun } from "../../../core/base/choose-run.js";
import { readState, writeState } from "../../../core/state/state-files.js";
import type { LeftOutReason } from "../../../core/contract/changes.js";
import type { Change } from "../changes/compare.js";
import type { Snapshot } from "./entry.js";
import { namesIn, type Store } from "./store.js";

/** What a run's snapshots leave out. It is settled at the start and stored, so that no later step can disagree. */
export interface Exclusions {
  paths: Record<string, LeftOutReason>;
  /** What the first snapshot left out, by `identityOf`, in case it is moved. */
  identities: Record<string, LeftOutReason>;
  /** Secrets elsewhere, to which a hard link could appear in a saved tree. */
  outerSecrets: string[];
  notSecret: string[];
  /** Files with a secret's name that the plan found to be none. */
  lifted: string[];
}

/** The snapshots around a run, or around an undo. */
export interface RunRecord extends ChoosableRun {
  /** Saved trees that are themselves git directories, as a linked worktree's is. */
  gitRoots: string[];
  exclusions: Exclusions;
  /** A digest of the user's own ignore rules. */
  ignoreRules: string;
  before: Snapshot;
  /** Missing while the run lasts, and if it was never seen to end. */
  after?: Snapshot;
  /** What vetted writes did to protected files, which the snapshots leave out. */
  installed?: Change[];
  /** What was born before this is not the run's work. */
  newSinceMs: number;
  addedBytes: number;
  /** For an undo, the id that it took back. */
  undoes?: string;
  /** All of it has been taken back. */
  undone?: boolean;
}

const RECORD_NAME = /^([0-9a-f]+)\.json$/;

/** Newest first. */
export function readRecords(store: Store): RunRecord[] {
  const ids = namesIn(`${store.directory}/runs`).flatMap((name) => RECORD_NAME.exec(name)?.[1] ?? []);
  return ids.flatMap((id) => readRecord(store, id) ?? []).sort(newestFirst);
}

/** Undefined also for a record that a power cut has left empty. */
export function readRecord(store: Store, id: string): RunRecord | undefined {
  const text = readState(recordPath(store, id));
  try {
    return JSON.parse(text ?? "") as RunRecord;
  } catch {
    return undefined;
  }
}

/** Call with the store's lock held. */
export function writeRecord(store: Store, record: RunRecord): void {
  const draft = `${store.directory}/runs/draft`;
  writeState(draft, JSON.stringify(record));
  renameSync(draft, recordPath(store, record.id));
}

export function removeRecord(store: Store, id: string): void {
  rmSync(recordPath(store, id), { force: true });
}

export function recordPath(store: Store, id: string): string {
  return `${store.directory}/runs/${id}.json`;
}
