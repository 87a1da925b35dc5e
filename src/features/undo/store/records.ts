import { rmSync } from "node:fs";
import { newestFirst, type ChoosableRun } from "../../../core/base/choose-run.js";
import type { LeftOutReason } from "../../../core/contract/changes.js";
import type { GitProgram } from "../../../core/git/repository.js";
import type { RecordKind } from "../../../core/state/kind.js";
import { Records } from "../../../core/state/records.js";
import { isNumber, isString, json, listOf, mapOf, matching, objectWith, optional } from "../../../core/state/schema.js";
import type { Change, Snapshot } from "./entry.js";
import { STORES, type Store } from "./store.js";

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
  /** The git on the user's PATH, which may know formats that the system's does not. */
  git?: GitProgram;
  /** A digest of what decided which ignored directories are saved. */
  ignoreRules: string;
  before: Snapshot;
  /** Missing while the run lasts, and if it was never seen to end. */
  after?: Snapshot;
  endedMs?: number;
  /** The hash of the stored findings. Without them, the run's record of its writes is read, if there is one. */
  findings?: string;
  /** The ignored directories that the run made and a tool rebuilds. Only `after` leaves them out. */
  rebuilt?: string[];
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
const isHash = matching(/^[0-9a-f]{64}$/);
const isTop = objectWith({ name: matching(/^\//), type: isString, content: isHash });

const RUN_RECORDS: RecordKind<RunRecord> = {
  ...STORES,
  durable: true,
  schema: json(
    objectWith({
      id: matching(/^[0-9a-f]+$/),
      workspace: isString,
      startedAt: isString,
      gitRoots: listOf(isString),
      exclusions: objectWith({
        paths: mapOf(isString),
        identities: mapOf(isString),
        outerSecrets: listOf(isString),
        notSecret: listOf(isString),
        lifted: listOf(isString),
      }),
      before: listOf(isTop),
      after: optional(listOf(isTop)),
      installed: optional(listOf(objectWith({ path: isString }))),
      git: optional(objectWith({ path: isString, files: listOf(isString) })),
      findings: optional(isHash),
      rebuilt: optional(listOf(isString)),
      newSinceMs: isNumber,
      addedBytes: isNumber,
      undoes: optional(isString),
    }),
  ),
};

/** Newest first. */
export function readRecords(store: Store): RunRecord[] {
  const names = recordsIn(store).namesIn(`${store.key}/runs`);
  const ids = names.flatMap((name) => RECORD_NAME.exec(name)?.[1] ?? []);
  return ids.flatMap((id) => readRecord(store, id) ?? []).sort(newestFirst);
}

export function readRecord(store: Store, id: string): RunRecord | undefined {
  return recordsIn(store).read(recordName(store, id));
}

/** Call with the store's lock held. */
export function writeRecord(store: Store, record: RunRecord): void {
  recordsIn(store).write(recordName(store, record.id), record);
}

export function removeRecord(store: Store, id: string): void {
  recordsIn(store).remove(recordName(store, id));
  rmSync(writesPath(store, id), { force: true });
}

/** The run's record of its writes. It is kept here, so that it outlives a supervisor that is killed. */
export function writesPath({ directory }: Store, id: string): string {
  return `${directory}/runs/${id}.writes`;
}

/** The ignored directories that have no copy, each with the reason. */
export function unsavedDirectories({ paths }: Exclusions): Exclusions["paths"] {
  return Object.fromEntries(
    Object.entries(paths).filter(([, reason]) => reason === "ignored" || reason === "too-large"),
  );
}

export function recordPath(store: Store, id: string): string {
  return recordsIn(store).path(recordName(store, id));
}

function recordsIn({ stateDir }: Store): Records<RunRecord> {
  return new Records(stateDir, RUN_RECORDS);
}

function recordName({ key }: Store, id: string): string {
  return `${key}/runs/${id}.json`;
}
