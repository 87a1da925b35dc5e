import type { Tokens } from "../../contract/codex.js";
import type { FailureReason } from "../../base/errors.js";
import type { Outcome, Report } from "../../contract/report.js";
import type { Redactor } from "../redact.js";
import type { Failure, Followed } from "./follow.js";
import type { LastMessage } from "./last-message.js";

export interface Remains extends Followed {
  report: Report;
  lastMessage: LastMessage;
  stderr: string;
}

export type Verdict = { answer: string; tokens: Tokens } | Failure;

const LIMITS: Partial<Record<Outcome, [FailureReason, string]>> = {
  timeout: ["timeout", "timed out. Raise limits.timeout"],
  "output-limit": ["limit", "wrote more than its output limit. Raise limits.output"],
  "cpu-limit": ["limit", "used up its CPU time. Raise limits.cpuTime"],
  "memory-limit": ["limit", "ran out of memory. Raise limits.memory"],
};

// Codex gives the cause of a failed turn only in words. The first match counts.
const CAUSES: [RegExp, FailureReason, string][] = [
  [/status:? 40[13]\b|(log|sign) in again/i, "auth", "Check the key or the login."],
  [/status:? 429\b|rate.limit|usage limit|quota exceeded/i, "rate-limit", "Try again later."],
  [
    /status:? (408|5\d\d)\b|stream disconnected|error sending request|connection|timed out|high demand|at capacity/i,
    "network",
    "Try again, and check that the model server can be reached from this machine.",
  ],
];

/** Decides whether an ended run gave a trustworthy answer. Exit status 0 is never enough. */
export function judge(remains: Remains, redactor: Redactor): Verdict {
  const { report, transcript, fault, answer, lastMessage } = remains;
  const { end } = transcript;
  const ending = judgeEnding(report, transcript.lastError ?? remains.stderr, redactor);
  // A limit cuts the stream anywhere, so it explains a broken line, but it does not excuse a tool.
  if (fault && (fault.code === "TOOL_USE_FORBIDDEN" || !LIMITS[report.outcome])) return fault;
  if (ending && ending.reason !== "other") return ending;
  if (end && "failure" in end) return failedTurn(quote(end.failure, redactor));
  // Codex notices a swapped last-message file too, and exits 1. The checks below name that cause better.
  if (ending && !(end && report.outcome === "exited")) return ending;
  if (!end)
    return failed("other", "Codex exited without finishing its turn, so there is no answer to trust. Try again.");
  if (transcript.lastMessage === undefined || answer === undefined) return missing("Codex finished without a message");
  if ("unusable" in lastMessage) return missing(`Codex's last-message file ${lastMessage.unusable}`);
  if (!lastMessage.bytes.equals(Buffer.from(transcript.lastMessage))) return MISMATCH;
  return ending ?? { answer, tokens: end.tokens };
}

/** The failure, unless Codex exited by itself with status 0. */
export function judgeEnding(report: Report, lastWords: string, redactor: Redactor): Failure | undefined {
  const limit = LIMITS[report.outcome];
  if (limit) return failed(limit[0], `Codex ${limit[1]} if the job needs more.`);
  if (report.outcome === "cancelled") return CANCELLED;
  if (report.outcome === "exited" && report.exitCode === 0) return undefined;
  const said = quote(lastWords, redactor);
  return failed("other", `Codex ${describeEnding(report)}.${said && ` It said: ${said}`}`);
}

const CANCELLED: Failure = { code: "CANCELLED", reason: "cancelled", message: "The Codex run was cancelled." };

const MISMATCH: Failure = {
  code: "OUTPUT_MISMATCH",
  reason: "other",
  message:
    "Codex's last-message file differs from the last message in its events, so neither can be trusted. A tool may have tampered with one: distrust the job's input.",
};

function failed(reason: FailureReason, message: string): Failure {
  return { code: "AGENT_FAILED", reason, message };
}

function missing(cause: string): Failure {
  return { code: "OUTPUT_MISSING", reason: "other", message: `${cause}, so there is no answer to trust. Try again.` };
}

function failedTurn(said: string): Failure {
  const [, reason = "other", remedy = ""] = CAUSES.find(([pattern]) => pattern.test(said)) ?? [];
  return failed(reason, `Codex's turn failed: ${said.replace(/\.$/, "")}. ${remedy}`.trim());
}

function describeEnding({ outcome, exitCode, signal }: Report): string {
  if (outcome === "exited") return `exited with status ${exitCode}`;
  if (outcome === "signaled") return `was killed by ${signal}`;
  return outcome === "stdin-failed" ? "left its prompt unread and ended" : "was lost from view";
}

/** The last lines, fit for an error message, which ends up on terminals and in logs. */
function quote(text: string, redactor: Redactor): string {
  const lines = redactor.text(text).trim().split("\n").slice(-5).join(" ");
  return lines.slice(0, 1000).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]+/gu, " ");
}
