import type { Readable } from "node:stream";
import { describeError } from "../shared/disk.js";
import type { Redactor } from "../../core/secrets/redact.js";
import type { Failure } from "./failure.js";
import { LineTooLong, splitLines } from "./lines.js";
import { BrokenStream, type Dialect, type Transcript } from "./transcript.js";

export const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;

export interface Followed {
  transcript: Transcript;
  /** The last message, redacted. */
  answer?: string;
  /** What made the run pointless before it ended. */
  fault?: Failure;
}

export interface Follower<Event> {
  dialect: Dialect<Event>;
  toolsAllowed: boolean;
  redactor: Redactor;
  onEvent: ((event: Event) => unknown) | undefined;
  stop(): void;
}

/** Reads an agent's events as they come, and stops the run at the first fault. Never rejects. */
export async function followEvents<Event>(stdout: Readable, follower: Follower<Event>): Promise<Followed> {
  const { dialect } = follower;
  const followed: Followed = { transcript: { tools: new Map() } };
  const fail = (fault: Failure): void => {
    followed.fault ??= fault;
    follower.stop();
  };
  try {
    for await (const line of splitLines(stdout, MAX_MESSAGE_BYTES)) {
      if (line.length === 0 || followed.fault) continue;
      for (const raw of dialect.record(followed.transcript, line)) {
        const event = follower.redactor.json(raw);
        if (dialect.messageIn(raw) !== undefined) followed.answer = dialect.messageIn(event);
        if (!follower.toolsAllowed && followed.transcript.tools.size > 0) fail(toolUse(follower, followed.transcript));
        else notify(follower, event).catch((cause: unknown) => fail(listenerFault(cause)));
      }
    }
  } catch (cause) {
    fail(streamFault(dialect, cause));
    stdout.resume();
  }
  return followed;
}

/** Not awaited: a listener that hangs must not hold a run beyond its timeout. */
async function notify<Event>({ onEvent }: Follower<Event>, event: Event): Promise<void> {
  await onEvent?.(event);
}

function toolUse<Event>({ dialect, redactor }: Follower<Event>, { tools }: Transcript): Failure {
  const [type = ""] = tools.values();
  const tool = JSON.stringify(redactor.text(type).slice(0, 60));
  const message = `${dialect.title} used the tool ${tool} in the text profile, which allows none. Use the tools profile if the job needs tools.`;
  return { code: "TOOL_USE_FORBIDDEN", reason: "refused", message };
}

function listenerFault(cause: unknown): Failure {
  const message = `The run was stopped because onEvent failed: ${describeError(cause)}`;
  return { code: "AGENT_FAILED", reason: "other", message, cause };
}

function streamFault<Event>({ title, ifBroken }: Dialect<Event>, cause: unknown): Failure {
  if (cause instanceof LineTooLong) {
    const message = `${title} wrote an event of more than ${MAX_MESSAGE_BYTES / 2 ** 20} MiB. Have it put large results into files.`;
    return { code: "AGENT_FAILED", reason: "limit", message };
  }
  const what = cause instanceof BrokenStream ? cause.message : `could not be read (${describeError(cause)})`;
  const message = `${title}'s event stream ${what}, so its answer cannot be trusted. If this repeats, check that ${ifBroken}.`;
  return { code: "AGENT_FAILED", reason: "other", message };
}
