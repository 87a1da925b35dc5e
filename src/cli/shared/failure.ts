import { closest } from "../../core/base/suggest.js";
import { CageError, type Problem } from "../../index.js";
import { UsageError } from "./flags.js";
import { type Cell, print, printJson, STDERR } from "./output.js";

/** Says why a command could not do its work: on stderr, and under `--json` on stdout too. */
export function printFailure(error: unknown, command: string, json: boolean): void {
  const problems = problemsOf(error, command);
  for (const problem of problems) print(STDERR, "runcage: ", ...describeProblem(problem, "red"));
  if (!json) return;
  const { reason, started, report } = error instanceof CageError ? error : ({} as Partial<CageError>);
  const { code, message } = problems[0] ?? {};
  try {
    printJson({ ok: false, code, message, reason, started, problems, report });
  } catch {
    // Stdout itself is what failed, and stderr has said so.
  }
}

type Finding = Omit<Problem, "code"> & { code: string };

export function describeProblem({ code, message, position }: Finding, colour: "red" | "yellow"): Cell[] {
  const place = position ? `${position.file}:${position.line}:${position.column}: ` : "";
  return [[place, "bold"], [code, colour], `: ${message}`];
}

function problemsOf(error: unknown, command: string): Finding[] {
  if (error instanceof CageError) return error.problems;
  if (error instanceof UsageError) {
    const meant = error.unknown && closest(error.unknown.word, error.unknown.known);
    const advice = meant ? `Did you mean ${meant}?` : `See: runcage ${command && `${command} `}--help`;
    return [{ code: "CONFIG_INVALID", message: `${error.message.replace(/\.?$/, ".")} ${advice}` }];
  }
  const { code = "INTERNAL_ERROR", message = String(error) } = Object(error) as NodeJS.ErrnoException;
  return [{ code, message: message.replace(`${code}: `, "") }];
}
