import type { Outcome, Report, ExplainedDenial } from "../../index.js";
import { printChangeSummary } from "./changes.js";
import { describeProblem } from "./failure.js";
import { counted, print, STDERR } from "./output.js";

const MOST_SHOWN = 5;

const ENDINGS: Partial<Record<Outcome, string>> = {
  timeout: "The run was ended at its time limit. --timeout sets it.",
  "output-limit": "The run was ended at its output limit. --max-output sets it.",
  "cpu-limit": "The run was ended at its CPU time limit. --cpu-time sets it.",
  "memory-limit": "The run was ended at its memory limit. --memory sets it.",
  "task-limit": "The run was ended at its limit of processes and threads. --tasks sets it.",
  "disk-limit": "The run was ended at its disk limit. --disk sets it.",
  "request-limit": "The run was ended at its limit of requests with a key. --max-requests sets it.",
  "stdin-failed": "The command did not take all of its input.",
  lost: "The cage's own helper died, so the run was ended and its status is unknown. Try `runcage doctor`.",
};

/** Says on stderr what the command's own output cannot: warnings, planted files, refusals, its limit, and its changes. */
export function printAftermath(report: Report, hadAgent = false): void {
  for (const warning of report.warnings) print(STDERR, "runcage: warning: ", ...describeProblem(warning, "yellow"));
  printList(
    "the run planted things that a tool outside the cage would run or obey. Look at them first:",
    report.planted.map((path) => [path, report.plantedReasons?.[path] ?? ""]),
    "--report FILE",
  );
  const failed = report.outcome === "exited" ? report.exitCode !== 0 : report.outcome !== "cancelled";
  if (failed) printDenials(report.denials);
  // An agent exits with 0 whatever it was refused, and its screen has shown none of it.
  else if (hadAgent) printList("the cage refused:", describeDenials(report.denials.filter(({ standIn }) => !standIn)));
  if (hadAgent) printAllowHint(report);
  const ending = ENDINGS[report.outcome];
  if (ending) print(STDERR, "runcage: ", [report.outcome, "red"], `: ${ending}`);
  if (report.changes) printChangeSummary(report.changes);
}

/** At every start an agent tries a few files that it can do without. They must not pass for the cause of a failure. */
export function printAgentAftermath(report: Report, unexplained: boolean): void {
  const denials = report.denials.filter(({ operation }) => unexplained || operation === "connect");
  printAftermath({ ...report, denials });
}

/** A read that got a stand-in succeeded, so it is set apart from the likely causes. */
function printDenials(denials: Report["denials"]): void {
  printList(
    "the command failed, and the cage had refused:",
    describeDenials(denials.filter(({ standIn }) => !standIn)),
  );
  printList(
    "in case it matters, these reads got a stand-in:",
    describeDenials(denials.filter(({ standIn }) => standIn)),
  );
}

function printAllowHint({ id, allowed = [], denials }: Report): void {
  const given = allowed.flatMap(({ hosts, sockets = [], keep = [] }) => [...hosts, ...sockets, ...keep]);
  if (given.length > 0) print(STDERR, `runcage: allowed while it ran: ${given.join(", ")}`);
  if (denials.some(({ remedy, standIn }) => remedy.flags.length > 0 && !standIn))
    print(STDERR, `runcage: to pick what later runs may do: runcage allow ${id.slice(0, 8)} --save`);
}

function printList(heading: string, items: string[][], lister = "runcage denials"): void {
  if (items.length === 0) return;
  print(STDERR, "runcage: ", [heading, "yellow"]);
  for (const [first = "", ...details] of items.slice(0, MOST_SHOWN)) {
    print(STDERR, "  ", [first, "bold"]);
    for (const detail of details) print(STDERR, `    ${detail}`);
  }
  const rest = items.length - MOST_SHOWN;
  if (rest > 0) print(STDERR, `  and ${counted(rest, "other")}; ${lister} lists them`);
}

/** For each denial that may be a cause, what was refused and, unless the one before said the same, its remedy. */
export function describeDenials(denials: ExplainedDenial[]): string[][] {
  // Programs try many files that they can do without, so a refused read is the least likely cause.
  const causes = denials
    .filter(({ harmless }) => !harmless)
    .sort((one, other) => Number(one.operation === "read") - Number(other.operation === "read"));
  // Each rule's first two come before any rule's third, so that one noisy rule cannot hide the others.
  const isEarly = (denial: ExplainedDenial): boolean =>
    causes.filter(({ rule }) => rule === denial.rule).indexOf(denial) < 2;
  const ranked = [...causes.filter(isEarly), ...causes.filter((denial) => !isEarly(denial))];
  return ranked.map(({ operation, target, rule, remedy }, at) => [
    `${operation} ${target} (${rule})`,
    ...(remedy.text === ranked[at - 1]?.remedy.text ? [] : [remedy.text]),
  ]);
}
