import type { Tokens } from "./codex.js";
import type { Report } from "./report.js";

/** More codes may be added in any release. */
export type ErrorCode =
  | "CONFIG_INVALID"
  | "WRITE_ALLOWLIST_INVALID"
  | "WORKSPACE_INVALID"
  | "LANDLOCK_UNAVAILABLE"
  | "BROKER_UNAVAILABLE"
  | "PROFILE_BUILD_FAILED"
  | "HELPER_INVALID"
  | "NO_USER_BUS"
  | "LIMIT_UNAVAILABLE"
  | "PROXY_FAILED"
  | "STATE_UNAVAILABLE"
  | "DISK_FULL"
  | "AUDIT_FAILED"
  | "OUTPUT_FAILED"
  | "GIT_FAILED"
  | "RUN_NOT_FOUND"
  | "ACCEPT_FAILED"
  | "SNAPSHOT_FAILED"
  | "SNAPSHOT_TOO_LARGE"
  | "UNDO_FAILED"
  | "CHECKOUT_NOT_FOUND"
  | "CHECKOUT_BUSY"
  | "CONVERSATION_NOT_FOUND"
  | "CONVERSATION_BUSY"
  | "PATCH_TOO_LARGE"
  | "ALLOW_FAILED"
  | "STOP_FAILED"
  | "PS_UNAVAILABLE"
  | "QUEUE_FULL"
  | "CAGE_CLOSED"
  | "CANCELLED"
  | "FORBIDDEN_SANDBOX_FLAG"
  | "TOOL_USE_FORBIDDEN"
  | "OUTPUT_MISSING"
  | "OUTPUT_MISMATCH"
  | "OUTPUT_INVALID"
  | "AGENT_FAILED"
  | "FILES_UNSUPPORTED";

/** Why an agent gave no trustworthy answer. More reasons may be added in any release. */
export type FailureReason = "auth" | "rate-limit" | "network" | "timeout" | "limit" | "cancelled" | "refused" | "other";

export interface Problem {
  code: ErrorCode;
  /** The cause, then the remedy. */
  message: string;
  /** The setting at fault, such as `["writeAllowlist", 1]`. */
  key?: (string | number)[];
  position?: { file: string; line: number; column: number };
}

export interface Warning {
  code: string;
  message: string;
  key?: (string | number)[];
}

export interface CageErrorDetails {
  problems?: Problem[];
  started?: boolean;
  reason?: FailureReason;
  report?: Report | undefined;
  tokens?: Tokens | undefined;
  retryAfterMs?: number | undefined;
  cause?: unknown;
}

const ENOSPC = 28;
const EDQUOT = 122;

/** A refusal or a failure of the cage. A command that merely fails is not one. */
export class CageError extends Error {
  override readonly name = "CageError";
  readonly code: ErrorCode;
  readonly problems: Problem[];
  /** Whether the command had started, and so may have had effects or spent tokens. */
  readonly started: boolean;
  readonly reason: FailureReason;
  readonly report: Report | undefined;
  /** What a turn that failed had spent. */
  declare readonly tokens?: Tokens;
  /** With the reason `rate-limit`: the wait that the server asked for, if it named one. */
  declare readonly retryAfterMs?: number;

  /** Whatever was being done, a failure whose cause is a full disk has the one code and the one remedy. */
  constructor(givenCode: ErrorCode, givenMessage: string, details: CageErrorDetails = {}) {
    const isFull = givenCode !== "DISK_FULL" && isDiskFullError(details.cause);
    const code = isFull ? "DISK_FULL" : givenCode;
    const message = isFull ? diskFullMessage((details.cause as Error).message) : givenMessage;
    super(message, "cause" in details ? { cause: details.cause } : undefined);
    this.code = code;
    this.problems = details.problems ?? [{ code, message }];
    this.started = details.started ?? false;
    this.reason = details.reason ?? (code === "CANCELLED" ? "cancelled" : "refused");
    this.report = details.report;
    if (details.tokens) this.tokens = details.tokens;
    if (details.retryAfterMs !== undefined) this.retryAfterMs = details.retryAfterMs;
  }
}

/** Throws one error that carries all the problems, under the first one's code. */
export function throwProblems(problems: Problem[]): void {
  const [first] = problems;
  if (first) throw new CageError(first.code, problems.map((problem) => problem.message).join("\n"), { problems });
}

/** The problems of a refusal. Any other error is a fault, and is thrown on. */
export function problemsOf(error: unknown): Problem[] {
  if (error instanceof CageError) return error.problems;
  throw error;
}

/** For an error of Node's or of the helper's. Node has no name for EDQUOT. */
export function isDiskFullError(error: unknown): boolean {
  const { errno = 0 } = (error ?? {}) as { errno?: number };
  return [ENOSPC, EDQUOT].includes(Math.abs(errno));
}

export function diskFull(directory: string, details: CageErrorDetails = {}): CageError {
  return new CageError("DISK_FULL", diskFullMessage(`at ${directory}`), { ...details, reason: "limit" });
}

function diskFullMessage(where: string): string {
  const remedy = "Free some space: `runcage ls` shows what runcage keeps, and `runcage gc` removes what is old";
  return `The disk is full, or this user's quota on it is used up (${where}). ${remedy}.`;
}

export function hasCode(error: unknown, ...codes: CageError["code"][]): boolean {
  return error instanceof CageError && codes.includes(error.code);
}
