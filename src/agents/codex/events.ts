import * as z from "zod/mini";
import type { CodexEvent, Tokens } from "../../core/contract/codex.js";
import {
  BrokenStream,
  decodeLine,
  parseEvent,
  refuseAfterEnd,
  type Dialect,
  type Transcript,
} from "../turn/transcript.js";

export const CODEX_DIALECT: Dialect<CodexEvent> = {
  title: "Codex",
  ifBroken: "codex.binary is the Codex CLI",
  record: (transcript, line) => [recordLine(transcript, line)],
  messageIn: ({ type, item }) => (type === "item.completed" && item?.type === "agent_message" ? item.text : undefined),
};

// Any other item is a tool, also one that a later Codex invents.
export const NOT_TOOLS = ["agent_message", "reasoning", "error"];

const count = z.optional(z.int().check(z.nonnegative()));
const AnyEvent = z.looseObject({
  type: z.string(),
  item: z.optional(z.looseObject({ type: z.string(), id: z.optional(z.string()), text: z.optional(z.string()) })),
});
const Message = z.object({ item: z.object({ text: z.string() }) });
const Complaint = z.object({ message: z.string() });
const Failed = z.object({ error: Complaint });
const Completed = z.object({
  usage: z.object({
    input_tokens: count,
    cached_input_tokens: count,
    output_tokens: count,
    reasoning_output_tokens: count,
  }),
});

/** Adds one line of `codex exec --json` to the transcript, and returns its event. */
function recordLine(transcript: Transcript, line: Buffer): CodexEvent {
  const event = parseEvent(AnyEvent, decodeLine(line));
  if (event.item || event.type.startsWith("turn.")) refuseAfterEnd(transcript);
  if (event.type === "thread.started" && typeof event.thread_id === "string") transcript.sessionId ??= event.thread_id;
  if (event.item) recordItem(transcript, event, event.item);
  else if (event.type.startsWith("item.")) throw new BrokenStream("has an item event without an item");
  if (event.type === "error") transcript.lastError = parseEvent(Complaint, event).message;
  if (event.type === "turn.failed") transcript.end = { failure: parseEvent(Failed, event).error.message };
  if (event.type === "turn.completed") transcript.end = { tokens: tokensOf(parseEvent(Completed, event)) };
  return event;
}

function recordItem(transcript: Transcript, event: CodexEvent, item: NonNullable<CodexEvent["item"]>): void {
  // probe tool-events-counted: item.type === "file_change"
  if (!NOT_TOOLS.includes(item.type)) transcript.tools.set(item.id ?? `#${transcript.tools.size}`, item.type);
  if (item.type === "agent_message" && event.type === "item.completed") {
    transcript.lastMessage = parseEvent(Message, event).item.text;
  }
}

function tokensOf({ usage }: z.infer<typeof Completed>): Tokens {
  return {
    input: usage.input_tokens ?? 0,
    cachedInput: usage.cached_input_tokens ?? 0,
    output: usage.output_tokens ?? 0,
    reasoning: usage.reasoning_output_tokens ?? 0,
  };
}
