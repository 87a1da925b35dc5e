// Each run's denials, for `runcage denials`. Their targets are text that the run chose, so they are kept here for a
// while, and never in the audit log.
import { appendFileSync } from "node:fs";
import type { ExplainedDenial } from "../contract/report.js";
import { makeStateDirectory } from "../state/directories.js";
import { statePath } from "../state/kind.js";
import { DENIALS, staleRuns } from "../state/kinds.js";
import { Records } from "../state/records.js";

/** A denial that is recorded again replaces the earlier one, as when its count is known. */
export function recordDenials(stateDir: string, id: string, denials: ExplainedDenial[]): void {
  makeStateDirectory(stateDir, statePath(stateDir, DENIALS));
  appendFileSync(statePath(stateDir, DENIALS, id), DENIALS.schema.print(denials), { mode: 0o600 });
}

/** In the order of their first refusal. Undefined if the run has no record. */
export function recordedDenials(stateDir: string, id: string): ExplainedDenial[] | undefined {
  const denials = new Records(stateDir, DENIALS).read(id);
  if (!denials) return undefined;
  return [
    ...new Map(denials.map((denial) => [`${denial.operation} ${denial.target} ${denial.harmless}`, denial])).values(),
  ];
}

export function pruneDenials(stateDir: string): void {
  const records = new Records(stateDir, DENIALS);
  for (const id of staleRuns(stateDir, DENIALS, records.keys())) records.remove(id);
}
