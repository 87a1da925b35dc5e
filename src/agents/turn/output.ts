import { Readable } from "node:stream";
import { messageOf } from "../../core/base/errors.js";
import type { LiveRun } from "../../core/contract/run.js";
import type { Redactor } from "../../core/secrets/redact.js";
import type { Failure } from "./failure.js";
import { BrokenStream, type Dialect, type Transcript } from "./transcript.js";

/** What an agent wrote in one run. */
export interface AgentOutput {
  transcript: Transcript;
  /** The last message, redacted. */
  answer?: string;
  /** What made the run pointless before it ended. */
  fault?: Failure;
  /** Its end, not yet redacted. */
  stderr: string;
  redactor: Redactor;
}

interface Reader<Event> {
  dialect: Dialect<Event>;
  toolsAllowed: boolean;
  redactor: Redactor;
  onEvent: ((event: Event) => unknown) | undefined;
}

export class LineTooLong extends Error {}

export const MAX_MESSAGE_BYTES: number = 16 * 1024 * 1024;
const STDERR_BYTES = 64 * 1024;
const NEWLINE = 0x0a;

/** Reads an agent's events as they come, and stops the run at the first fault. Never rejects. */
export async function readAgentOutput<Event>(live: LiveRun, reader: Reader<Event>): Promise<AgentOutput> {
  const { dialect, redactor } = reader;
  const stdout = live.stdout ?? Readable.from([]);
  const stderr = readTail(live.stderr, STDERR_BYTES).catch(() => "");
  const output: AgentOutput = { transcript: { tools: new Map() }, stderr: "", redactor };
  const { transcript } = output;
  const fail = (fault: Failure): void => {
    output.fault ??= fault;
    // A failure to stop comes out of `live.result`.
    live.stop().catch(() => {});
  };
  const take = (raw: Event): void => {
    // probe answer-redacted: raw
    const event = redactor.json(raw);
    if (dialect.messageIn(raw) !== undefined) output.answer = dialect.messageIn(event);
    // probe tool-event-fails-text: false
    if (!reader.toolsAllowed && transcript.tools.size > 0) fail(toolUse(reader, transcript));
    else notify(reader, event).catch((cause: unknown) => fail(listenerFault(cause)));
  };
  try {
    for await (const line of splitLines(stdout, MAX_MESSAGE_BYTES)) {
      if (line.length > 0 && !output.fault) dialect.record(transcript, line).forEach(take);
    }
  } catch (cause) {
    fail(streamFault(dialect, cause));
    stdout.resume();
  }
  output.stderr = await stderr;
  return output;
}

/** A stream's text, or the last `maxBytes` of it. */
export async function readTail(stream: Readable | null, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of (stream ?? []) as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    bytes += chunk.length;
    while (bytes - (chunks[0]?.length ?? 0) >= maxBytes) bytes -= chunks.shift()?.length ?? 0;
  }
  return Buffer.concat(chunks).subarray(-maxBytes).toString();
}

/** Splits at the byte 0x0A alone: U+2028 and carriage returns come raw inside an agent's strings. */
async function* splitLines(stream: Readable, maxBytes: number): AsyncGenerator<Buffer> {
  let parts: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    for (let from = 0; from < chunk.length;) {
      const end = chunk.indexOf(NEWLINE, from);
      const part = chunk.subarray(from, end < 0 ? chunk.length : end);
      parts.push(part);
      bytes += part.length;
      if (bytes > maxBytes) throw new LineTooLong();
      if (end < 0) break;
      yield Buffer.concat(parts);
      parts = [];
      bytes = 0;
      from = end + 1;
    }
  }
  if (bytes > 0) yield Buffer.concat(parts);
}

/** Not awaited: a listener that hangs must not hold a run beyond its timeout. */
async function notify<Event>({ onEvent }: Reader<Event>, event: Event): Promise<void> {
  await onEvent?.(event);
}

function toolUse<Event>({ dialect, redactor }: Reader<Event>, { tools }: Transcript): Failure {
  const [type = ""] = tools.values();
  const tool = JSON.stringify(redactor.text(type).slice(0, 60));
  const message = `${dialect.title} used the tool ${tool} in the text profile, which allows none. Use the tools profile if the job needs tools.`;
  return { code: "TOOL_USE_FORBIDDEN", reason: "refused", message };
}

export function listenerFault(cause: unknown): Failure {
  const message = `The run was stopped because onEvent failed: ${messageOf(cause)}`;
  return { code: "AGENT_FAILED", reason: "other", message, cause };
}

function streamFault<Event>({ title, ifBroken }: Dialect<Event>, cause: unknown): Failure {
  if (cause instanceof LineTooLong) {
    const message = `${title} wrote an event of more than ${MAX_MESSAGE_BYTES / 2 ** 20} MiB. Have it put large results into files.`;
    return { code: "AGENT_FAILED", reason: "limit", message };
  }
  const what = cause instanceof BrokenStream ? cause.message : `could not be read (${messageOf(cause)})`;
  const message = `${title}'s event stream ${what}, so its answer cannot be trusted. If this repeats, check that ${ifBroken}.`;
  return { code: "AGENT_FAILED", reason: "other", message };
}
