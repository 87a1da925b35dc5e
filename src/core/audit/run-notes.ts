// What `runcage review` needs of a report. It holds text that the run chose, so it is kept for a while, as denials are.
import type { Report } from "../contract/report.js";
import { NOTES, staleRuns, type RunNotes } from "../state/kinds.js";
import { Records } from "../state/records.js";

/** Most runs have nothing to note, and write nothing. Their entry in the audit log shows that. */
export function recordNotes(stateDir: string, { id, planted, plantedReasons, connections, warnings }: Report): void {
  if (planted.length + connections.length + warnings.length === 0) return;
  const records = new Records(stateDir, NOTES);
  try {
    records.write(id, { planted, ...(plantedReasons && { plantedReasons }), connections, warnings });
    for (const stale of staleRuns(stateDir, NOTES, records.keys())) records.remove(stale);
  } catch {
    // The report has all of it. A review finds from the audit log's counts what it lacks, and says so.
  }
}

export function recordedNotes(stateDir: string, id: string): RunNotes | undefined {
  return new Records(stateDir, NOTES).read(id);
}
