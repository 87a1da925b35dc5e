import type { Warning } from "../contract/errors.js";
import { messageOf } from "../base/errors.js";
import type { WriteRecord } from "../helper/write-record.js";
import type { Run } from "./context.js";
import type { Finished } from "./feature.js";

/** Calls each `finish` hook in turn, and joins what they return. The command has run, so no failure may cost its report. */
export async function finish({ hooks: all }: Run, writes: WriteRecord): Promise<Finished> {
  let joined: Finished = {};
  const warnings: Warning[] = [];
  for (const hooks of all) {
    try {
      const finished = await hooks.finish?.(writes);
      warnings.push(...(finished?.warnings ?? []));
      joined = { ...joined, ...finished, report: { ...joined.report, ...finished?.report } };
    } catch (error) {
      const message = `A step after the run failed, so this report may lack a part: ${messageOf(error)}`;
      // probe failed-finish-is-told: remove
      warnings.push({ code: "REPORT_INCOMPLETE", message });
    }
  }
  return { ...joined, warnings };
}
