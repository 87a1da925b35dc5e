import type { ChangeSummary } from "./changes.js";
import type { ErrorCode } from "./errors.js";
import type { Allowance, SavedAdditions } from "./live.js";
import type { EnforcedScope, Evidence, Outcome, Report } from "./report.js";
import type { Limits, Network, ProfileName } from "./settings.js";

/** Written before the command starts. */
export interface StartEvent {
  event: "start";
  id: string;
  /** The caller's name for the job, if it gave one. */
  label?: string;
  profile: ProfileName;
  /** The executable's path, or null if there was none. Of the arguments, only their number is kept. */
  command: string | null;
  argumentCount: number;
  /** The preset, if there is one. */
  agent?: string;
  configFile?: string;
  workspace: string;
  /** Set if the config or a flag named the workspace. */
  workspaceNamed?: true;
  /** The writable trees, other than the run's own directories. */
  writable: string[];
  network: Network;
  limits: Limits;
  scope: EnforcedScope | null;
  evidence: Evidence;
}

/** The report, less all text that the command could have chosen. */
export interface EndEvent extends Pick<Report, "id" | "exitCode" | "signal" | "durationMs" | "usage" | "enforced"> {
  event: "end";
  outcome: Outcome;
  denials: { operation: string; rule: string; count: number }[];
  denialsComplete: boolean;
  connections: number;
  planted: number;
  changes?: Omit<ChangeSummary, "refs" | "ignored" | "byOthers" | "attributed"> & { refs: number };
  /** Their codes. */
  warnings: string[];
  /** Of the bytes that the report's signature covers. */
  reportDigest: string;
}

/** Written before the run can reach the hosts. One that was approved is the only text in the log that a run chose. */
export interface AllowedEvent extends Allowance {
  event: "allowed";
  id: string;
}

/** Written before `allow` adds to a project's entry in a config file. */
export interface SavedEvent extends SavedAdditions {
  event: "saved";
}

/** The run's set-up failed after its `start` entry. */
export interface AbandonedEvent {
  event: "abandoned";
  id: string;
  code: ErrorCode;
}

/** `stop --force` killed the run, and its supervisor wrote no `end`. One that was only stopped may still do so. */
export interface KilledEvent {
  event: "killed";
  id: string;
}

/** A writer found half an entry at the end of the log, and cut it off. */
export interface RepairedEvent {
  event: "repaired";
  droppedBytes: number;
}

/** More events may be added in any release. */
export type LogEvent = StartEvent | EndEvent | AllowedEvent | SavedEvent | AbandonedEvent | KilledEvent | RepairedEvent;

/** `previous` is the `hash` of the entry before, or null in the first. `at` is ISO 8601. */
export type LogEntry = { version: 1; at: string; previous: string | null; hash: string } & LogEvent;

/** Which entries `readLog` gives. Without any of these, all. */
export interface LogFilter {
  /** Only the newest so many. */
  last?: number;
  /** Only those of the runs whose id starts so. */
  id?: string;
  /** Only those of the runs with exactly this label. */
  label?: string;
  /** A log that was moved away, in place of the one in `stateDir`. */
  file?: string;
}

export interface LogVerdict {
  ok: boolean;
  path: string;
  entries: number;
  /** The last entry's hash. Kept elsewhere, it later shows whether the log's tail was removed. */
  head: string | null;
  /** The log ends in half an entry, as after a crash. That is no fault, and the next run mends it. */
  tornTail: boolean;
  /** The first hundred. `line` counts from 1. */
  problems: { line: number; message: string }[];
}

/**
 * Whose signatures count: every key that a `stateDir` ever used, or the given keys. Each of those is PEM text or a file's
 * path, and may hold several.
 */
export type Trust = { stateDir: string } | { key: string | string[] };

/** What a report must say, beyond being signed. */
export interface Requirements {
  /** The command, word for word as it was given to the run. */
  command?: string[];
  /** The whole id of the commit that the workspace was on. */
  commit?: string;
  /** The command must have exited by itself, with this status. */
  exitCode?: number;
  label?: string;
  /** The patch that the run left its checkout with, byte for byte. */
  patch?: Buffer;
}

export type ReportVerdict =
  | {
      ok: true;
      id: string;
      keyId: string;
      /** The fields of a library result that were set aside, since no signature covers them. */
      unsigned: string[];
    }
  | {
      ok: false;
      reason: "malformed" | "unsigned" | "unknown-key" | "bad-key" | "changed" | "mismatch";
      message: string;
    };

export interface PublicKey {
  keyId: string;
  pem: string;
  /** The file that holds `pem`. */
  path: string;
}

export interface RunningRun {
  id: string;
  /** The caller's name for the job, if it gave one. */
  label?: string;
  startedAt: string;
  profile: ProfileName;
  command: string | null;
  workspace: string;
  /** The keeper's process id. */
  pid: number;
  /** The systemd scope, if the run has one. */
  unit: string | null;
}

export interface StopOptions {
  /** Kills every process below the keeper with this pid. It is called if the keeper does not answer in three seconds. */
  killProcesses?: (keeper: number) => Promise<void>;
}

export interface StopResult {
  run: RunningRun;
  /** False if the run outlasted the wait. */
  ended: boolean;
  /** Set if the keeper did not answer, and the run was killed. */
  forced?: true;
}
