import type { ChangedFile, ChangeSummary, LineCount } from "./changes.js";
import type { Warning } from "./errors.js";
import type { EndEvent } from "./evidence.js";
import type { HeldChange } from "./held.js";
import type { ExplainedDenial, Report } from "./report.js";

export interface ReviewedFile extends ChangedFile {
  /** Counted for the first 200 files that a patch of the workspace holds. Null for a binary file. */
  lines?: LineCount["lines"];
}

export interface ReviewedChanges {
  summary: ChangeSummary;
  /** The run's own come first. Files in git directories are only counted, and so is a directory with changes in it. */
  files: ReviewedFile[];
  /** `undo` has taken the run back as a whole. */
  undone: boolean;
}

/** A part of a review that is empty or short because runcage does not know it. */
export interface ReviewGap {
  /** More parts may be added in any release. */
  part: "run" | "planted" | "warnings" | "changes" | "denials" | "connections";
  /** It holds no text of the run's. */
  message: string;
  /** The failure behind it, which may name the run's files. */
  cause?: string;
}

/** What is stored about one run. */
export interface Review {
  id: string;
  label?: string;
  agent?: string;
  /** The program's path. Its arguments are not stored. */
  command: string | null;
  workspace: string;
  /** ISO 8601. Null if the audit log lacks the run, as after it was rotated. */
  startedAt: string | null;
  /** `unrecorded`: the run is over and the audit log has no end for it, as when runcage was killed. */
  state: "live" | "ended" | "not-started" | "unrecorded";
  end: Pick<EndEvent, "outcome" | "exitCode" | "signal" | "durationMs"> | null;
  /** `exists` is whether there is something at the path now. */
  planted: { path: string; reason: string; exists: boolean }[];
  /** Those that still wait. */
  held: HeldChange[];
  warnings: Warning[];
  /** Null without a snapshot. */
  changes: ReviewedChanges | null;
  denials: ExplainedDenial[];
  connections: Report["connections"];
  /** The hosts, sockets and variables that the run was given after its start. */
  allowed: string[];
  gaps: ReviewGap[];
}
