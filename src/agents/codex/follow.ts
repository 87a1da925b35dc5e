import type { Readable } from "node:stream";
import type { CodexEvent, CodexRequest } from "../../contract/codex.js";
import type { ErrorCode, FailureReason } from "../../base/errors.js";
import { describeError } from "../disk.js";
import type { Redactor } from "../redact.js";
import { BrokenStream, recordLine, type Transcript } from "./events.js";
import { LineTooLong, splitLines } from "./lines.js";

export const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;

export interface Failure {
  code: ErrorCode;
  reason: FailureReason;
  message: string;
  cause?: unknown;
}

export interface Followed {
  transcript: Transcript;
  /** The last message, redacted. */
  answer?: string;
  /** What made the run pointless before it ended. */
  fault?: Failure;
}

export interface Follower {
  toolsAllowed: boolean;
  redactor: Redactor;
  onEvent: CodexRequest["onEvent"];
  stop(): void;
}

/** Reads Codex's events as they come, and stops the run at the first fault. Never rejects. */
export async function followEvents(stdout: Readable, follower: Follower): Promise<Followed> {
  const followed: Followed = { transcript: { tools: new Map() } };
  const fail = (fault: Failure): void => {
    followed.fault ??= fault;
    follower.stop();
  };
  try {
    for await (const line of splitLines(stdout, MAX_MESSAGE_BYTES)) {
      if (line.length === 0 || followed.fault) continue;
      const raw = recordLine(followed.transcript, line);
      const event = follower.redactor.json(raw);
      if (raw.type === "item.completed" && raw.item?.type === "agent_message") followed.answer = event.item?.text;
      if (!follower.toolsAllowed && followed.transcript.tools.size > 0) fail(toolUse(event));
      else notify(follower, event).catch((cause: unknown) => fail(listenerFault(cause)));
    }
  } catch (cause) {
    fail(streamFault(cause));
    stdout.resume();
  }
  return followed;
}

/** Not awaited: a listener that hangs must not hold a run beyond its timeout. */
async function notify({ onEvent }: Follower, event: CodexEvent): Promise<void> {
  await onEvent?.(event);
}

function toolUse(event: CodexEvent): Failure {
  const tool = JSON.stringify(event.item?.type.slice(0, 60));
  const message = `Codex used the tool ${tool} in the text profile, which allows none. Use the tools profile if the job needs tools.`;
  return { code: "TOOL_USE_FORBIDDEN", reason: "refused", message };
}

function listenerFault(cause: unknown): Failure {
  const message = `The run was stopped because onEvent failed: ${describeError(cause)}`;
  return { code: "AGENT_FAILED", reason: "other", message, cause };
}

function streamFault(cause: unknown): Failure {
  if (cause instanceof LineTooLong) {
    const message = `Codex wrote an event of more than ${MAX_MESSAGE_BYTES / 2 ** 20} MiB. Have it put large results into files.`;
    return { code: "AGENT_FAILED", reason: "limit", message };
  }
  const what = cause instanceof BrokenStream ? cause.message : `could not be read (${describeError(cause)})`;
  const message = `Codex's event stream ${what}, so its answer cannot be trusted. If this repeats, check that codex.binary is the Codex CLI.`;
  return { code: "AGENT_FAILED", reason: "other", message };
}
