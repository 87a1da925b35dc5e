import type { Checkout } from "./checkout.js";
import type { Report } from "./report.js";
import type { LimitsConfig } from "./settings.js";
import type { RunOptions } from "./run.js";

/** A file for the workspace: a path on this machine, copied under its base name, or content under a relative name. */
export type Attachment = string | { name: string; content: string | Uint8Array };

/** One line of `codex exec --json`, redacted. Codex adds types and fields in any release. */
export interface CodexEvent {
  type: string;
  item?: { type: string; id?: string; text?: string; [field: string]: unknown };
  [field: string]: unknown;
}

export interface CodexRequest extends Pick<RunOptions, "onWait" | "onWarning"> {
  prompt: string;
  /** Makes this checkout the workspace. Not in the `text` profile, and not with `files`. */
  checkout?: Pick<Checkout, "id"> | undefined;
  /** Goes into the run's audit entry, to tie it to a job. Up to 200 characters. */
  label?: string | undefined;
  /** `tools` only. */
  files?: Attachment[];
  /** `tools` only: after an answer, the workspace stays, at `reply.workspace`, until the caller removes it. */
  keepWorkspace?: boolean;
  signal?: AbortSignal;
  /** Called as events come. If it throws or rejects, the run is stopped and fails. */
  onEvent?: (event: CodexEvent) => unknown;
  /** Override the config's limits for this run. */
  limits?: LimitsConfig;
}

/** As the model server counted them. `cachedInput` is part of `input`, and `reasoning` of `output`. */
export interface Tokens {
  input: number;
  cachedInput: number;
  output: number;
  reasoning: number;
}

/** A regular file that the run made or changed. */
export interface WrittenFile {
  /** Relative to the workspace. */
  path: string;
  bytes: number;
}

export interface CodexReply {
  /** The last message, redacted. */
  answer: string;
  /** Tool calls that Codex announced. Some leave no event, so 0 proves nothing. */
  toolCalls: number;
  tokens: Tokens;
  /** How many secrets were taken out of the events and the answer. */
  redactions: number;
  /** Sorted by path. Empty outside `tools`. */
  files: WrittenFile[];
  /** False if the workspace was too large or too deep to list, or held a directory that could not be read. */
  filesComplete: boolean;
  /** The kept workspace, if one was asked for. */
  workspace: string | null;
  report: Report;
}
