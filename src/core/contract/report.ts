import type { Warning } from "./errors.js";
import type { ChangeSummary } from "./changes.js";
import type { Allowance } from "./live.js";

/** More outcomes may be added in any release. */
export type Outcome = Report["outcome"];

/** The outcomes of a run that was ended at one of its limits. */
export type LimitOutcome =
  "timeout" | "output-limit" | "cpu-limit" | "memory-limit" | "request-limit" | "task-limit" | "disk-limit";

export type Ending =
  | { outcome: "exited"; exitCode: number; signal: null }
  | { outcome: "signaled"; exitCode: null; signal: string }
  | {
      outcome: LimitOutcome | "cancelled" | "stdin-failed" | "output-failed" | "lost";
      exitCode: number | null;
      signal: string | null;
    };

export interface Denial {
  /** read, write, create, remove, rename, link, execute, metadata, connect, push, bind, signal, schedule, limit, trace or call. */
  operation: string;
  target: string;
  rule: string;
  count: number;
}

export interface Remedy {
  /** Why it was refused, and what to do. */
  text: string;
  /** The arguments for `runcage run` with which it would be allowed. Empty where nothing lifts it. */
  flags: string[];
}

/** A denial as a run reports it. */
export interface ExplainedDenial extends Denial {
  remedy: Remedy;
  /** Programs try this and do without, so it is not why a command failed. */
  harmless?: true;
  /** The open succeeded, on a stand-in: a file without the secrets. */
  standIn?: true;
}

/** The scope's limits as its cgroup shows them; null where there is none. */
export interface EnforcedScope {
  unit: string;
  /** The cgroup's path below the cgroup2 mount. */
  cgroup: string;
  memoryBytes: number | null;
  tasks: number | null;
  cpuQuotaPercent: number | null;
}

/** What a signed report attests besides the run's result. Digests are `sha256:` and hex. */
export interface Evidence {
  planDigest: string;
  helperDigest: string;
  /** Of the program's file. */
  commandDigest: string | null;
  /** Of the command as the caller gave it, each word followed by a zero byte. The audit log leaves it out. */
  argumentsDigest?: string;
  kernel: string;
  baseCommit: string | null;
  lockfiles: Record<string, string>;
}

export interface Signature {
  algorithm: "ed25519";
  keyId: string;
  value: string;
}

export interface ReportFields {
  version: 1;
  id: string;
  /** The caller's name for the job, if it gave one. */
  label?: string;
  /** ISO 8601. */
  startedAt: string;
  durationMs: number;
  /** `outputBytes` leaves out what went straight to a terminal. `requests` is there if the proxy held a key. */
  usage: {
    cpuMs: number;
    peakMemoryBytes: number;
    outputBytes: number;
    /** With `limits.disk`: by how much the writable places have grown. */
    diskBytes?: number;
    requests?: number;
  };
  enforced: {
    landlockAbi: number;
    broker: boolean;
    scope: EnforcedScope | null;
    /** With `scope: "watch"`: the limits that were checked by counting, which a run can pass for a moment. */
    watch?: Pick<EnforcedScope, "memoryBytes" | "tasks">;
  };
  denials: ExplainedDenial[];
  /** True only if every kind of refusal was observed and none was dropped. */
  denialsComplete: boolean;
  /** Allowed connections, by `host:port`. */
  connections: { target: string; count: number }[];
  /** The hosts that the run was given after its start, in order. Absent if there is none. */
  allowed?: Allowance[];
  /** The paths of what the run left that a tool outside would run or obey later. */
  planted: string[];
  /** For each of those paths, what would happen. Absent if there is none. */
  plantedReasons?: Record<string, string>;
  /** What the run changed in the writable trees, if `undo` took snapshots of them. */
  changes?: ChangeSummary;
  /** If it was asked for: `sha256:` and the digest of the bytes that the checkout's `diff()` gave after the run. */
  patchDigest?: string;
  warnings: Warning[];
  evidence?: Evidence;
  signature?: Signature;
}

export type Report = ReportFields & Ending;
