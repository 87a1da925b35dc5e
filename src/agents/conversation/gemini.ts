import { mkdirSync, writeFileSync } from "node:fs";
import * as z from "zod/mini";
import type { TurnEvent } from "../../core/contract/conversation.js";
import type { FailureReason } from "../../core/contract/errors.js";
import type { RunDirectories } from "../../core/contract/run.js";
import { reasonForStatus } from "../turn/failure.js";
import { LineTooLong, MAX_MESSAGE_BYTES } from "../turn/output.js";
import { findSessionFile } from "../turn/session-file.js";
import {
  decodeLine,
  parseEvent,
  refuseAfterEnd,
  tokenCount,
  toolStarted,
  type Transcript,
} from "../turn/transcript.js";
import { judgeTurn, type FinishedTurn, type Verdict } from "../turn/verdict.js";
import { presetAdapter, type Adapter } from "./adapter.js";

const title = "Gemini CLI";

const ARGS = ["--output-format=stream-json", "--yolo", "--skip-trust"];
// It reads its settings before --skip-trust counts, and so leaves out the workspace's. A second process would take them.
const ENV = { GEMINI_CLI_NO_RELAUNCH: "true" };
const SETTINGS = {
  // Its ten attempts would hide a rate limit for minutes.
  general: { maxAttempts: 2, enableAutoUpdate: false, sessionRetention: { enabled: false } },
  privacy: { usageStatisticsEnabled: false },
  advanced: { ignoreLocalEnv: true },
};
const STATUSES = [401, 403, 408, 429, 500, 502, 503, 504];
const StoredAnswer = z.object({ type: z.literal("gemini"), content: z.string() });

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

export const ADAPTER: Adapter = presetAdapter({
  name: "gemini",
  title,
  npmPackage: "@google/gemini-cli",
  args: ARGS,
  env: ENV,
  sessionsIn: ({ home }) => `${home}/.gemini/tmp`,
  isSessionFile: (path, sessionId) =>
    /^[\w-]+\/chats\/session-[\w-]+-(\w{8})\.jsonl$/.exec(path)?.[1] === sessionId.slice(0, 8),
  createRecorder,
  fillHome,
  judge,
});

function fillHome({ home }: RunDirectories, systemPrompt: string | undefined): void {
  mkdirSync(`${home}/.gemini`, { recursive: true });
  writeFileSync(`${home}/.gemini/settings.json`, JSON.stringify(SETTINGS));
  // This file is added to its system prompt, where GEMINI_SYSTEM_MD would replace all of that.
  if (systemPrompt) writeFileSync(`${home}/.gemini/GEMINI.md`, systemPrompt);
}

async function judge(finished: FinishedTurn, directories: RunDirectories): Promise<Verdict> {
  const { transcript, report, redactor } = finished;
  const verdict = judgeTurn(finished, { title, reasonFor: (said) => reasonFor(said, report.exitCode) });
  if ("code" in verdict) return verdict;
  // After a cut stream it asks again, and its events keep the pieces of both attempts. Its session has the last alone.
  const file = await findSessionFile(ADAPTER, directories, transcript.sessionId);
  const stored = "code" in file ? undefined : lastStoredAnswer(file.bytes);
  const hasLeftovers = stored && stored !== transcript.lastMessage && transcript.lastMessage?.endsWith(stored);
  return hasLeftovers ? { ...verdict, answer: redactor.text(stored) } : verdict;
}

function lastStoredAnswer(session: Buffer): string | undefined {
  const at = session.lastIndexOf('"type":"gemini"');
  try {
    const line = session.subarray(session.lastIndexOf("\n", at) + 1, session.indexOf("\n", at));
    return StoredAnswer.safeParse(JSON.parse(line.toString())).data?.content;
  } catch {
    return undefined;
  }
}

/** It exits with the server's HTTP status, of which the kernel keeps one byte. */
function reasonFor(said: string, exitCode: number | null): FailureReason {
  const status = STATUSES.find((candidate) => candidate % 256 === exitCode);
  if (status) return reasonForStatus(status);
  // Google answers a wrong key with 400.
  if (/api key/i.test(said)) return "auth";
  if (/quota|rate.limit/i.test(said)) return "rate-limit";
  return /stream ended|fetch failed|terminated|connect|timed out/i.test(said) ? "network" : "other";
}

/** Reads one run of `gemini -o stream-json`. A message comes in pieces, which are joined, as a secret may span two. */
function createRecorder(): (transcript: Transcript, line: Buffer) => TurnEvent[] {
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
    const text = pieces;
    transcript.lastMessage = text;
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
