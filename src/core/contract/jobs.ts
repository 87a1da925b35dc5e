// What the command line tells a program in another language. src/cli/events-schema.ts has the same as a JSON Schema.
import type { Tokens } from "./codex.js";
import type { TurnEvent, TurnReply } from "./conversation.js";
import type { FailureReason, Problem, Warning } from "./errors.js";
import type { ExplainedDenial, Report } from "./report.js";

/** The ids of what outlasts the command. */
export interface JobIds {
  conversation?: string | undefined;
  checkout?: string | undefined;
}

/** What `run --json` prints. Without `--json`, the `result` event has no output. */
export type RunJson = Report & { ok: boolean; stdout?: string; stderr?: string };

/** What `ask --json` prints. */
export interface AskJson extends TurnReply, JobIds {
  ok: true;
  patch?: string | undefined;
  /** In place of `patch`, if that is not UTF-8. */
  patchBase64?: string | undefined;
}

/** What `--json` prints when a command cannot do its work. */
export interface FailureJson extends JobIds {
  ok: false;
  reason?: FailureReason | undefined;
  started?: boolean | undefined;
  report?: Report | undefined;
  tokens?: Tokens | undefined;
  retryAfterMs?: number | undefined;
  code: string;
  message: string;
  problems: (Omit<Problem, "code"> & { code: string })[];
  /** The answer, if the turn succeeded and a later step failed. */
  answer?: string | undefined;
  /** What a failed `ask` had changed, as a patch. */
  unfinishedPatch?: string;
  unfinishedPatchBase64?: string | undefined;
  /** The file that has that patch instead. */
  unfinishedFile?: string;
}

/** One line of `--events`. More types may be added in any release. */
export type JobEvent =
  | TurnEvent
  /** `run` only: the id is that of `ps` and `stop`. */
  | { type: "started"; id: string }
  | ({ type: "opened" } & JobIds)
  | ({ type: "denial" } & ExplainedDenial)
  | ({ type: "warning" } & Warning)
  | { type: "waiting"; message: string }
  | ({ type: "result" } & (RunJson | AskJson))
  | ({ type: "error" } & FailureJson);

/** Something in `stateDir` that takes room. */
export interface StoredItem {
  /** `checkout`, `conversation`, `unfinished`, `snapshots` or `home`. Any release may add more. */
  kind: string;
  id: string;
  /** The workspace of a checkout, and otherwise the entry itself. */
  path: string;
  /** On the disk, with all that belongs to it. */
  bytes: number;
  /** False if some part could not be read, so that `bytes` is too low. */
  bytesComplete: boolean;
  /** When it was last used, in ISO 8601. */
  usedAt: string;
  /** Of a conversation. */
  agent?: string | undefined;
  label?: string | undefined;
  checkout?: string | undefined;
  /** The project of snapshots or of a home, if it is known. */
  workspace?: string | undefined;
  /** The runs that have snapshots, newest first. They share their files, and so have one size together. */
  runs?: string[];
}
