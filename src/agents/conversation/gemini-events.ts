import * as z from "zod/mini";
import type { TurnEvent } from "../../core/contract/conversation.js";
import { toolStarted } from "../turn/adapter.js";
import { MAX_MESSAGE_BYTES } from "../turn/follow.js";
import { LineTooLong } from "../turn/lines.js";
import { decodeLine, parseEvent, refuseAfterEnd, tokenCount, type Transcript } from "../turn/transcript.js";

const Complaint = z.object({ message: z.string() });
const AnyEvent = z.looseObject({ type: z.string() });
const Init = z.object({ session_id: z.string() });
const Message = z.object({ role: z.string(), content: z.string() });
const ToolUse = z.object({ tool_id: z.string(), tool_name: z.string(), parameters: z.record(z.string(), z.unknown()) });
const ToolResult = z.object({
  tool_id: z.string(),
  status: z.string(),
  output: z.optional(z.string()),
  error: z.optional(Complaint),
});
const Result = z.object({
  status: z.string(),
  error: z.optional(Complaint),
  stats: z.optional(
    z.object({ total_tokens: tokenCount, input_tokens: tokenCount, output_tokens: tokenCount, cached: tokenCount }),
  ),
});

/** Reads one run of `gemini -o stream-json`. A message comes in pieces, which are joined, as a secret may span two. */
export function createRecorder(): (transcript: Transcript, line: Buffer) => TurnEvent[] {
  let pieces = "";
  return (transcript, line) => {
    const event = parseEvent(AnyEvent, decodeLine(line));
    if (event.type !== "error") refuseAfterEnd(transcript);
    if (event.type === "message") {
      const { role, content } = parseEvent(Message, event);
      if (role === "assistant") pieces += content;
      if (pieces.length > MAX_MESSAGE_BYTES) throw new LineTooLong();
      return [];
    }
    if (pieces === "" || !["tool_use", "result"].includes(event.type)) return recordEvent(transcript, event);
    const text = (transcript.lastMessage = pieces);
    pieces = "";
    return [{ type: "message", text }, ...recordEvent(transcript, event)];
  };
}

function recordEvent(transcript: Transcript, event: z.infer<typeof AnyEvent>): TurnEvent[] {
  switch (event.type) {
    case "init":
      transcript.sessionId = parseEvent(Init, event).session_id;
      return [{ type: "started" }];
    case "tool_use": {
      const { tool_id: id, tool_name: name, parameters } = parseEvent(ToolUse, event);
      transcript.tools.set(id, name);
      return [toolStarted(id, name, parameters, "run_shell_command")];
    }
    case "tool_result": {
      const { tool_id: id, status, output, error } = parseEvent(ToolResult, event);
      return [{ type: "tool-ended", id, ok: status === "success", output: output ?? error?.message ?? "" }];
    }
    case "error":
      transcript.lastError = parseEvent(Complaint, event).message;
      return [{ type: "notice", text: transcript.lastError }];
    case "result":
      transcript.end = endOf(parseEvent(Result, event), transcript.lastError);
      return [];
    default:
      return [];
  }
}

function endOf({ status, error, stats }: z.infer<typeof Result>, lastError = status): Transcript["end"] {
  if (status !== "success") return { failure: error?.message ?? lastError };
  const [input, said] = [stats?.input_tokens ?? 0, stats?.output_tokens ?? 0];
  // Only the total includes its thoughts.
  const reasoning = Math.max(0, (stats?.total_tokens ?? 0) - input - said);
  return { tokens: { input, cachedInput: stats?.cached ?? 0, output: said + reasoning, reasoning } };
}
