import { mkdirSync, writeFileSync } from "node:fs";
import * as z from "zod/mini";
import type { TurnEvent } from "../../core/contract/conversation.js";
import type { FailureReason } from "../../core/contract/errors.js";
import type { RunDirectories } from "../../core/contract/run.js";
import { reasonForStatus } from "../turn/failure.js";
import {
  decodeLine,
  parseEvent,
  refuseAfterEnd,
  tokenCount,
  toolStarted,
  type Transcript,
} from "../turn/transcript.js";
import { judgeTurn } from "../turn/verdict.js";
import { presetAdapter, type Adapter } from "./adapter.js";

const title = "Claude Code";

const ARGS = [
  ...["--print", "--verbose", "--output-format=stream-json"],
  // Nobody is there to ask, and the cage decides.
  "--permission-mode=bypassPermissions",
  // An earlier turn may have written the workspace's settings, hooks and servers.
  ...["--setting-sources=user", "--strict-mcp-config"],
];

const ENV = {
  // Without it, root may not skip the questions.
  IS_SANDBOX: "1",
  // Its ten retries would hide a wrong key for minutes.
  CLAUDE_CODE_MAX_RETRIES: "2",
  // Nothing runs between turns, and nothing in HOME lasts.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  CLAUDE_CODE_DISABLE_CRON: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
};

const text = z.optional(z.string());
const AnyEvent = z.looseObject({ type: z.string(), subtype: text });
const Init = z.object({ session_id: z.string() });
const Retry = z.object({ error: text, error_status: z.nullish(z.number()) });
const Message = z.object({
  /** Set in what a subagent says and does. */
  parent_tool_use_id: z.nullish(z.string()),
  message: z.object({
    model: text,
    content: z.union([z.string(), z.array(z.looseObject({ type: z.string(), text }))]),
  }),
});
const ToolUse = z.object({ id: z.string(), name: z.string(), input: z.record(z.string(), z.unknown()) });
const ToolResult = z.object({
  tool_use_id: z.string(),
  is_error: z.optional(z.boolean()),
  content: z.optional(z.union([z.string(), z.array(z.object({ text }))])),
});
const Result = z.object({
  is_error: z.boolean(),
  subtype: z.string(),
  result: text,
  errors: z.optional(z.array(z.string())),
  api_error_status: z.nullish(z.number()),
  usage: z.object({
    input_tokens: tokenCount,
    cache_creation_input_tokens: tokenCount,
    cache_read_input_tokens: tokenCount,
    output_tokens: tokenCount,
    output_tokens_details: z.nullish(z.object({ thinking_tokens: tokenCount })),
  }),
});

export const ADAPTER: Adapter = presetAdapter({
  name: "claude",
  title,
  npmPackage: "@anthropic-ai/claude-code",
  args: ARGS,
  env: ENV,
  systemPromptOption: "--append-system-prompt",
  sessionsIn: ({ home }) => `${home}/.claude/projects`,
  isSessionFile: (path, sessionId) => /^[\w-]+\/([\w-]+)\.jsonl$/.exec(path)?.[1] === sessionId,
  createRecorder: () => recordLine,
  fillHome,
  judge: (finished) => judgeTurn(finished, { title, reasonFor }),
});

/** Without the workspace's settings it would skip its instructions too. Those are only text, and it reads them caged. */
function fillHome({ home, workspace }: RunDirectories): void {
  const files = ["CLAUDE.md", ".claude/CLAUDE.md"].map((name) => `@${workspace.replaceAll(" ", "\\ ")}/${name}\n`);
  mkdirSync(`${home}/.claude`, { recursive: true });
  writeFileSync(`${home}/.claude/CLAUDE.md`, files.join(""));
}

/** For a failure without an HTTP status. */
function reasonFor(said: string): FailureReason {
  if (/not logged in|\/login|api key/i.test(said)) return "auth";
  return /connect|timed out|malformed response|stream|overloaded/i.test(said) ? "network" : "other";
}

/** Adds one line of `claude --output-format stream-json` to the transcript, and returns its events. */
function recordLine(transcript: Transcript, line: Buffer): TurnEvent[] {
  const event = parseEvent(AnyEvent, decodeLine(line));
  if (event.type === "system") return recordSystem(transcript, event);
  if (!["assistant", "user", "result"].includes(event.type)) return [];
  refuseAfterEnd(transcript);
  if (event.type === "result") return recordResult(transcript, parseEvent(Result, event));
  const { message, parent_tool_use_id: parent } = parseEvent(Message, event);
  if (typeof message.content === "string") return [];
  return message.content.flatMap((block): TurnEvent | [] => {
    if (block.type === "tool_use") return recordTool(transcript, parseEvent(ToolUse, block));
    if (block.type === "tool_result") return toolEnded(parseEvent(ToolResult, block));
    if (block.text === undefined || event.type === "user" || parent) return [];
    // Claude Code words its own errors as a message of this model.
    if (message.model === "<synthetic>") return { type: "notice", text: block.text };
    transcript.lastMessage = block.text;
    return { type: "message", text: block.text };
  });
}

function recordSystem(transcript: Transcript, event: z.infer<typeof AnyEvent>): TurnEvent[] {
  if (event.subtype === "init" && transcript.sessionId === undefined) {
    transcript.sessionId = parseEvent(Init, event).session_id;
    return [{ type: "started" }];
  }
  if (event.subtype !== "api_retry") return [];
  const { error, error_status: status } = parseEvent(Retry, event);
  return [{ type: "notice", text: `A request failed (${status ?? error}), and is being retried.` }];
}

function recordTool(transcript: Transcript, { id, name, input }: z.infer<typeof ToolUse>): TurnEvent {
  transcript.tools.set(id, name);
  return toolStarted(id, name, input, "Bash");
}

function toolEnded({ tool_use_id: id, is_error: failed, content = "" }: z.infer<typeof ToolResult>): TurnEvent {
  const output = typeof content === "string" ? content : content.flatMap((part) => part.text ?? []).join("\n");
  return { type: "tool-ended", id, ok: !failed, output };
}

function recordResult(transcript: Transcript, ending: z.infer<typeof Result>): TurnEvent[] {
  const { result, usage, api_error_status: status } = ending;
  // A refused request ends with the subtype "success" too.
  if (ending.is_error || ending.subtype !== "success") {
    const failure = result ?? ending.errors?.join("\n") ?? ending.subtype;
    transcript.end = { failure, reason: status ? reasonForStatus(status) : undefined };
    return [];
  }
  const cachedInput = usage.cache_read_input_tokens ?? 0;
  const input = (usage.input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0) + cachedInput;
  const reasoning = usage.output_tokens_details?.thinking_tokens ?? 0;
  transcript.end = { tokens: { input, cachedInput, output: usage.output_tokens ?? 0, reasoning } };
  if (!result || result === transcript.lastMessage) return [];
  transcript.lastMessage = result;
  return [{ type: "message", text: result }];
}
