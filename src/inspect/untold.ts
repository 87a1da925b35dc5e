import { readLog } from "../core/audit/log-reader.js";
import { CageError } from "../core/contract/errors.js";
import type { Report } from "../core/contract/report.js";
import { keepUntold } from "../guard/planted/untold.js";

/** A report does not name its workspace. The audit log does. */
export async function tellAgainIn(stateDir: string, report: Report): Promise<void> {
  if (typeof report?.id !== "string" || !Array.isArray(report.planted) || !Array.isArray(report.warnings)) {
    throw new CageError("CONFIG_INVALID", "That is no report. Pass the result of a run.");
  }
  const entries = await readLog(stateDir, { id: report.id });
  const start = entries.filter((entry) => entry.event === "start").find(({ id }) => id === report.id);
  if (!start) throw new CageError("CONFIG_INVALID", `${stateDir} knows no run ${report.id}. Pass that run's stateDir.`);
  keepUntold(stateDir, start.workspace, report);
}
