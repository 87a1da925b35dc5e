// The lines at the end of a run. They give what cannot wait, and point to `runcage review` for the rest.
import { listSome } from "../../core/base/lists.js";
import type { ChangeSummary, ExplainedDenial, Report } from "../../index.js";
import { ENDINGS, likelyCauses } from "./causes.js";
import { describeChanges, UNATTRIBUTED } from "./changes.js";
import { print, STDERR } from "./output.js";
import { printWarning } from "./progress.js";

const MOST_PLANTED = 5;
const MOST_EXPLAINED = 3;
const MOST_NAMED = 3;

/** Says on stderr what the command's own output cannot: warnings, planted files, refusals, its limit, and its changes. */
export function printAftermath(report: Report, hadAgent = false): void {
  const { id, planted, outcome, changes } = report;
  for (const warning of report.warnings) printWarning(warning);
  printPlanted(report);
  const failed = outcome === "exited" ? report.exitCode !== 0 : outcome !== "cancelled";
  // An agent exits with 0 whatever it was refused, and its screen has shown none of it.
  const causes = failed || hadAgent ? likelyCauses(report.denials) : [];
  const isHolding = report.warnings.some(({ code }) => code === "CHANGES_HELD");
  const refused = causes.filter(({ standIn, rule }) => !standIn && !(isHolding && rule === "held"));
  if (failed)
    printCauses(
      refused,
      causes.filter(({ standIn }) => standIn),
    );
  else printNames("the cage refused", refused.map(withFlags));
  const given = (report.allowed ?? []).flatMap(({ hosts, sockets = [], keep = [] }) => [...hosts, ...sockets, ...keep]);
  if (hadAgent) printNames("allowed while it ran", given);
  const ending = ENDINGS[outcome];
  if (ending) print(STDERR, "runcage: ", [outcome, "red"], `: ${ending}`);
  const hasChanges = changes !== undefined && printChanges(changes);
  if (planted.length + refused.length === 0 && !hasChanges && !isHolding) return;
  print(STDERR, "runcage: to see it all and decide: ", [`runcage review ${id.slice(0, 8)}`, "bold"]);
}

/** At every start an agent tries a few files that it can do without. They must not pass for the cause of a failure. */
export function printAgentAftermath(report: Report, unexplained: boolean): void {
  const denials = report.denials.filter(({ operation }) => unexplained || operation === "connect");
  printAftermath({ ...report, denials });
}

function printPlanted({ planted, plantedReasons = {} }: Report): void {
  if (planted.length === 0) return;
  const heading = "the run planted things that a tool outside the cage would run or obey. Look at them first:";
  print(STDERR, "runcage: ", [heading, "yellow"]);
  for (const path of planted.slice(0, MOST_PLANTED))
    print(STDERR, "  ", [path, "bold"], `: ${plantedReasons[path] ?? ""}`);
  if (planted.length > MOST_PLANTED) print(STDERR, `  and ${planted.length - MOST_PLANTED} more`);
}

/** A read that got a stand-in succeeded, so it is set apart from the likely causes. */
function printCauses(refused: ExplainedDenial[], standIns: ExplainedDenial[]): void {
  if (refused.length > 0) print(STDERR, "runcage: ", ["the command failed, and the cage had refused:", "yellow"]);
  for (const [at, { operation, target, rule, remedy }] of refused.slice(0, MOST_EXPLAINED).entries()) {
    print(STDERR, "  ", [`${operation} ${target} (${rule})`, "bold"]);
    if (remedy.text !== refused[at - 1]?.remedy.text) print(STDERR, `    ${remedy.text}`);
  }
  const rest = refused.slice(MOST_EXPLAINED).map(withFlags);
  if (rest.length > 0) print(STDERR, `  also ${listSome(rest, MOST_NAMED)}`);
  printNames(
    "in case it matters, these were read with their secrets left out",
    standIns.map(({ target }) => target),
  );
}

/** Gives false if nothing has changed. */
function printChanges(changes: ChangeSummary): boolean {
  const { byRun, byOthers } = describeChanges(changes);
  const hasGaps = changes.unsaved > (changes.byOthers?.unsaved ?? 0);
  const offer = hasGaps ? "`runcage undo` cannot take back those without a copy." : "`runcage undo` takes it back.";
  print(STDERR, `runcage: ${byRun ? `${byRun}. ${offer}` : "the run changed no saved file."}`);
  if (byOthers) print(STDERR, `runcage: meanwhile, not by the run: ${byOthers}.`);
  if (byRun && changes.attributed === false) print(STDERR, `runcage: ${UNATTRIBUTED}`);
  return byRun !== "" || byOthers !== "";
}

function printNames(heading: string, names: string[]): void {
  if (names.length > 0) print(STDERR, `runcage: ${heading}: ${listSome(names, MOST_NAMED)}`);
}

function withFlags({ operation, target, rule, remedy }: ExplainedDenial): string {
  return `${operation} ${target} (${remedy.flags.join(" ") || rule})`;
}
