// The one set of reasons and words for a turn that failed. `title` is the agent, as messages name it.
import type { Tokens } from "../../core/contract/codex.js";
import { CageError, type ErrorCode, type FailureReason } from "../../core/contract/errors.js";
import type { Outcome, Report } from "../../core/contract/report.js";
import type { Redactor } from "../../core/secrets/redact.js";

export interface Failure {
  code: ErrorCode;
  reason: FailureReason;
  message: string;
  cause?: unknown;
}

const LIMITS: Partial<Record<Outcome, [FailureReason, string]>> = {
  timeout: ["timeout", "timed out. Raise limits.timeout"],
  "output-limit": ["limit", "wrote more than its output limit. Raise limits.output"],
  "cpu-limit": ["limit", "used up its CPU time. Raise limits.cpuTime"],
  "memory-limit": ["limit", "ran out of memory. Raise limits.memory"],
  "task-limit": ["limit", "started too many processes and threads. Raise limits.tasks"],
  "disk-limit": ["limit", "wrote more than its disk limit. Raise limits.disk"],
  "request-limit": ["limit", "made all the requests that it may. Raise limits.requests"],
};

const REMEDIES: Partial<Record<FailureReason, string>> = {
  auth: "Check the key or the login.",
  "rate-limit": "Try again later.",
  network: "Try again, and check that the model server can be reached from this machine.",
};

/** The failure, unless the agent exited by itself with status 0. */
export function judgeEnding(title: string, report: Report, lastWords: string, redactor: Redactor): Failure | undefined {
  const limit = LIMITS[report.outcome];
  if (limit) {
    const [reason, what] = limit;
    // probe limit-fails: undefined
    return failed(reason, `${title} ${what} if the job needs more.`);
  }
  if (report.outcome === "cancelled") {
    return { code: "CANCELLED", reason: "cancelled", message: `The ${title} run was cancelled.` };
  }
  if (report.outcome === "exited" && report.exitCode === 0) return undefined;
  const said = quote(lastWords, redactor);
  return failed("other", `${title} ${describeEnding(report)}.${said && ` It said: ${said}`}`);
}

export function errorOf({ code, message, ...details }: Failure, report: Report, tokens?: Tokens): CageError {
  return new CageError(code, message, { ...details, started: true, report, tokens });
}

/** For a turn whose time ran out while it waited: more time is not what it lacks. */
export function waitedOnRateLimit(title: string): Failure {
  return failed(
    "rate-limit",
    `${title} timed out while it waited on the model server's rate limit (429). Try again later.`,
  );
}

export function endedAtLimit({ outcome }: Report): boolean {
  return outcome in LIMITS;
}

/** For the model server's HTTP status. */
export function reasonForStatus(status: number): FailureReason {
  if (status === 401 || status === 403) return "auth";
  if (status === 429) return "rate-limit";
  return status === 408 || status >= 500 ? "network" : "other";
}

export function failedTurn(title: string, reason: FailureReason, said: string): Failure {
  return failed(reason, `${title}'s turn failed: ${said.replace(/\.$/, "")}. ${REMEDIES[reason] ?? ""}`.trim());
}

export function failed(reason: FailureReason, message: string): Failure {
  return { code: "AGENT_FAILED", reason, message };
}

export function noAnswer(cause: string): Failure {
  return { code: "OUTPUT_MISSING", reason: "other", message: `${cause}, so there is no answer to trust. Try again.` };
}

/** The last lines, fit for an error message, which ends up on terminals and in logs. */
export function quote(text: string, redactor: Redactor): string {
  const lines = redactor.text(text).trim().split("\n").slice(-5).join(" ");
  return lines.slice(0, 1000).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]+/gu, " ");
}

function describeEnding({ outcome, exitCode, signal }: Report): string {
  if (outcome === "exited") return `exited with status ${exitCode}`;
  if (outcome === "signaled") return `was killed by ${signal}`;
  return outcome === "stdin-failed" ? "left its prompt unread and ended" : "was lost from view";
}
