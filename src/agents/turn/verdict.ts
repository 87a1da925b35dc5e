import type { Tokens } from "../../core/contract/codex.js";
import type { FailureReason } from "../../core/contract/errors.js";
import type { Report } from "../../core/contract/report.js";
import { endedAtLimit, failed, failedTurn, judgeEnding, noAnswer, quote, type Failure } from "./failure.js";
import type { AgentOutput } from "./output.js";

/** All that is known of a run once it has ended. */
export interface FinishedTurn extends AgentOutput {
  report: Report;
}

interface Answer {
  answer: string;
  tokens: Tokens;
}

export type Verdict = Answer | Failure;

/** What an agent adds to the checks that all get. */
interface Checks {
  title: string;
  /** For a failed turn whose events gave no reason. */
  reasonFor(said: string): FailureReason;
  /** A fault in the last message, which is not yet redacted. */
  checkMessage?(lastMessage: string): Failure | undefined;
}

/** Decides whether an ended run gave a trustworthy answer. Exit status 0 is never enough. */
export function judgeTurn(finished: FinishedTurn, checks: Checks): Verdict {
  const { report, transcript, fault, answer, stderr, redactor } = finished;
  const { title } = checks;
  // probe terminal-event-required: transcript.end ?? {}
  const end = transcript.end;
  const ending = judgeEnding(title, report, transcript.lastError ?? stderr, redactor);
  // A limit cuts the stream anywhere, so it explains a broken line, but it does not excuse a tool.
  if (fault && (fault.code === "TOOL_USE_FORBIDDEN" || !endedAtLimit(report))) return fault;
  if (ending && ending.reason !== "other") return ending;
  // probe failed-turn-fails: false
  if (end && "failure" in end) {
    const said = quote(end.failure, redactor);
    return failedTurn(title, end.reason ?? checks.reasonFor(said), said);
  }
  // An agent may notice a fault in its answer too, and exit 1. The checks below name that cause better.
  if (ending && !(end && report.outcome === "exited")) return ending;
  if (!end)
    return failed("other", `${title} exited without finishing its turn, so there is no answer to trust. Try again.`);
  if (transcript.lastMessage === undefined || answer === undefined)
    return noAnswer(`${title} finished without a message`);
  return checks.checkMessage?.(transcript.lastMessage) ?? ending ?? { answer, tokens: end.tokens };
}
