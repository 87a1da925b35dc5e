import type { CheckResult } from "../../index.js";
import { describeProblem } from "./failure.js";
import { print, STDOUT } from "./output.js";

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
