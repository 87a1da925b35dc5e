import { closest } from "../../core/base/suggest.js";
import type { FailureJson } from "../../core/contract/jobs.js";
import { isDiskFullError } from "../../core/contract/errors.js";
import { CageError, type Problem, type CheckResult } from "../../index.js";
import { emitLast } from "./events.js";
import { UsageError } from "./flags.js";
import { type Cell, print, printJson, STDERR, STDOUT } from "./output.js";

/**
 * Says why a command could not do its work: on stderr, under `--json` on stdout, and as the last event. Returns false if
 * one of the last two could not be written.
 */
export function printFailure(error: unknown, command: string, json: boolean, more: Partial<FailureJson> = {}): boolean {
  const problems = findingsOf(error, command);
  for (const problem of problems) print(STDERR, "runcage: ", ...describeProblem(problem, "red"));
  const { reason, started, tokens, retryAfterMs, report } =
    error instanceof CageError ? error : ({} as Partial<CageError>);
  const { code = "INTERNAL_ERROR", message = "" } = problems[0] ?? {};
  const failure: FailureJson = {
    ok: false,
    code,
    message,
    reason,
    started,
    tokens,
    retryAfterMs,
    problems,
    report,
    ...more,
  };
  const isPrinted = !json || succeeds(() => printJson(failure));
  return succeeds(() => emitLast({ type: "error", ...failure })) && isPrinted;
}

/** The output itself may be what failed, and stderr has said so. */
function succeeds(write: () => void): boolean {
  try {
    write();
    return true;
  } catch {
    return false;
  }
}

type Finding = Omit<Problem, "code"> & { code: string };

export function describeProblem({ code, message, position }: Finding, colour: "red" | "yellow"): Cell[] {
  const place = position ? `${position.file}:${position.line}:${position.column}: ` : "";
  return [[place, "bold"], [code, colour], `: ${message}`];
}

function findingsOf(error: unknown, command: string): Finding[] {
  if (error instanceof CageError) return error.problems;
  if (error instanceof UsageError) {
    const meant = error.unknown && closest(error.unknown.word, error.unknown.known);
    const advice = meant ? `Did you mean ${meant}?` : `See: runcage ${command && `${command} `}--help`;
    return [{ code: "CONFIG_INVALID", message: `${error.message.replace(/\.?$/, ".")} ${advice}` }];
  }
  if (isDiskFullError(error)) return new CageError("STATE_UNAVAILABLE", "", { cause: error }).problems;
  const { code = "INTERNAL_ERROR", message = String(error) } = Object(error) as NodeJS.ErrnoException;
  return [{ code, message: message.replace(`${code}: `, "") }];
}

/** Prints a check's problems and warnings, and what it was made with. */
export function printFindings({ problems, warnings, checkedWith }: CheckResult): void {
  for (const problem of problems) print(STDOUT, ...describeProblem(problem, "red"));
  for (const warning of warnings)
    print(STDOUT, ...describeProblem({ ...warning, code: `warning ${warning.code}` }, "yellow"));
  if (problems.length + warnings.length > 0) print(STDOUT);
  const { configFile, user, home, path } = checkedWith;
  print(STDOUT, [
    `Checked ${configFile ?? "without a config file"} as user ${user}, with home ${home} and PATH ${path}`,
    "dim",
  ]);
}
