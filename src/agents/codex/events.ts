import { isUtf8 } from "node:buffer";
import * as z from "zod/mini";
import type { CodexEvent, Tokens } from "../../contract/codex.js";

/** What the events so far amount to. Texts are as Codex wrote them, not yet redacted. */
export interface Transcript {
  lastMessage?: string;
  /** The type of each tool call, by its id. */
  tools: Map<string, string>;
  /** The latest top-level error, which Codex may have got over. */
  lastError?: string;
  end?: { tokens: Tokens } | { failure: string };
}

export class BrokenStream extends Error {}

// Any other item is a tool, also one that a later Codex invents.
const NOT_TOOLS = ["agent_message", "reasoning", "error"];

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
export function recordLine(transcript: Transcript, line: Buffer): CodexEvent {
  const event = parse(AnyEvent, decode(line));
  // A tool can reach Codex's stdout, and so write an ending of its own before the real one.
  if (transcript.end && (event.item || event.type.startsWith("turn."))) {
    throw new BrokenStream("went on after the turn had ended");
  }
  if (event.item) recordItem(transcript, event, event.item);
  else if (event.type.startsWith("item.")) throw new BrokenStream("has an item event without an item");
  if (event.type === "error") transcript.lastError = parse(Complaint, event).message;
  if (event.type === "turn.failed") transcript.end = { failure: parse(Failed, event).error.message };
  if (event.type === "turn.completed") transcript.end = { tokens: tokensOf(parse(Completed, event)) };
  return event;
}

function recordItem(transcript: Transcript, event: CodexEvent, item: NonNullable<CodexEvent["item"]>): void {
  if (!NOT_TOOLS.includes(item.type)) transcript.tools.set(item.id ?? `#${transcript.tools.size}`, item.type);
  if (item.type === "agent_message" && event.type === "item.completed") {
    transcript.lastMessage = parse(Message, event).item.text;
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

function decode(line: Buffer): unknown {
  if (!isUtf8(line)) throw new BrokenStream("has a line that is not UTF-8");
  try {
    return JSON.parse(line.toString());
  } catch {
    throw new BrokenStream("has a line that is not JSON");
  }
}

function parse<Shape>(schema: z.ZodMiniType<Shape>, value: unknown): Shape {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new BrokenStream(`has an event with a missing or wrong ${result.error.issues[0]?.path.join(".") || "type"}`);
}
