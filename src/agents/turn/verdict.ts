import type { FailureReason } from "../../core/contract/errors.js";
import type { Tokens } from "../../core/contract/codex.js";
import type { Report } from "../../core/contract/report.js";
import type { Redactor } from "../../core/secrets/redact.js";
import { endedAtLimit, failed, failedTurn, judgeEnding, missing, quote, type Failure } from "./failure.js";
import type { Followed } from "./follow.js";

/** All that is known of a run once it has ended. */
export interface Remains extends Followed {
  report: Report;
  stderr: string;
  redactor: Redactor;
}

export interface Answer {
  answer: string;
  tokens: Tokens;
}

export type Verdict = Answer | Failure;

/** What an agent adds to the checks that all get. */
export interface Checks {
  title: string;
  /** For a failed turn whose events gave no reason. */
  reasonFor(said: string): FailureReason;
  /** A fault in the last message, which is not yet redacted. */
  doubt?(lastMessage: string): Failure | undefined;
}

/** Decides whether an ended run gave a trustworthy answer. Exit status 0 is never enough. */
export function judgeTurn({ report, transcript, fault, answer, stderr, redactor }: Remains, checks: Checks): Verdict {
  const { title } = checks;
  const { end } = transcript;
  const ending = judgeEnding(title, report, transcript.lastError ?? stderr, redactor);
  // A limit cuts the stream anywhere, so it explains a broken line, but it does not excuse a tool.
  if (fault && (fault.code === "TOOL_USE_FORBIDDEN" || !endedAtLimit(report))) return fault;
  if (ending && ending.reason !== "other") return ending;
  if (end && "failure" in end) {
    const said = quote(end.failure, redactor);
    return failedTurn(title, end.reason ?? checks.reasonFor(said), said);
  }
  // An agent may notice a fault in its answer too, and exit 1. The checks below name that cause better.
  if (ending && !(end && report.outcome === "exited")) return ending;
  if (!end)
    return failed("other", `${title} exited without finishing its turn, so there is no answer to trust. Try again.`);
  if (transcript.lastMessage === undefined || answer === undefined)
    return missing(`${title} finished without a message`);
  return checks.doubt?.(transcript.lastMessage) ?? ending ?? { answer, tokens: end.tokens };
}
