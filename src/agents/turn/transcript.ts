import { isUtf8 } from "node:buffer";
import * as z from "zod/mini";
import type { Tokens } from "../../core/contract/codex.js";
import type { TurnEvent } from "../../core/contract/conversation.js";
import type { FailureReason } from "../../core/contract/errors.js";

/** What the events so far amount to. Texts are as the agent wrote them, not yet redacted. */
export interface Transcript {
  /** The agent's own name for the session. */
  sessionId?: string;
  lastMessage?: string;
  /** The type of each tool call, by its id. */
  tools: Map<string, string>;
  /** The latest error, which the agent may have got over. */
  lastError?: string;
  end?: { tokens: Tokens } | { failure: string; reason?: FailureReason | undefined };
}

/** How one agent's lines of output are read. */
export interface Dialect<Event> {
  /** The agent, as messages name it. */
  title: string;
  /** What to check when its output makes no sense. */
  ifBroken: string;
  /** Adds a line to the transcript, and returns the events in it. Throws `BrokenStream`. */
  record(transcript: Transcript, line: Buffer): Event[];
  /** The text of an event that is a whole message to the user. */
  messageIn(event: Event): string | undefined;
}

export class BrokenStream extends Error {}

export const tokenCount = z.nullish(z.int().check(z.nonnegative()));

export function decodeLine(line: Buffer): unknown {
  if (!isUtf8(line)) return refuseLine("UTF-8");
  try {
    return JSON.parse(line.toString());
  } catch {
    // probe broken-line-fails: { type: "" }
    return refuseLine("JSON");
  }
}

export function parseEvent<Shape>(schema: z.ZodMiniType<Shape>, value: unknown): Shape {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new BrokenStream(`has an event with a missing or wrong ${result.error.issues[0]?.path.join(".") || "type"}`);
}

/** A tool can reach its agent's stdout, and so write an ending of its own before the real one. */
export function refuseAfterEnd({ end }: Transcript): void {
  if (end) throw new BrokenStream("went on after the turn had ended");
}

export function messageIn(event: TurnEvent): string | undefined {
  return event.type === "message" ? event.text : undefined;
}

/** Each agent has its own name for the shell. */
export function toolStarted(id: string, tool: string, input: Record<string, unknown>, shell: string): TurnEvent {
  if (tool === shell && typeof input.command === "string") {
    return { type: "tool-started", id, tool: "shell", input: input.command };
  }
  return { type: "tool-started", id, tool, input: JSON.stringify(input) };
}

function refuseLine(expected: string): never {
  throw new BrokenStream(`has a line that is not ${expected}`);
}
