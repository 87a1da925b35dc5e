import type { Warning } from "../contract/errors.js";
import type { Planted } from "../../guard/planted/planted.js";
import type { Ending, Report } from "../contract/report.js";
import type { Steps } from "./inspect.js";
import type { Run } from "./resolve.js";

const DENIALS_DROPPED: Warning = {
  code: "DENIALS_DROPPED",
  message: "There were more denials than the report can list.",
};

/** Writes the report, enters the run's end in the audit log, and signs. */
export function sign({ id, request }: Run, steps: Steps, findings: Planted): Promise<Report> {
  const { helper, places } = steps.surveyed;
  return steps.started.recording.finish(draftReport(id, steps, findings), async (lock, addition) => {
    const written = await helper.living.append(lock, addition);
    // With nothing to collect, the helper removes the directories while the report is being signed.
    if (written && !request.collect) void helper.removeDirectories(places);
    return written;
  });
}

function draftReport(id: string, steps: Steps, findings: Planted): Report {
  const { landlockAbi, broker } = steps.surveyed.enforcement;
  const { wayOut, scope, denials, warnings } = steps.compiled;
  const { proxy, allowances } = wayOut;
  const { end, durationMs } = steps.ended;
  const { summary, warnings: snapshotWarnings } = steps.changed;
  const dropped = end.denialsDropped || proxy?.denialsDropped() ? [DENIALS_DROPPED] : [];
  return {
    version: 1,
    id,
    ...endingOf(steps),
    startedAt: steps.started.at.toISOString(),
    durationMs,
    usage: end.usage,
    enforced: { landlockAbi, broker, scope: scope?.enforced ?? null },
    denials: denials.conclude([...end.denials, ...(proxy?.denials() ?? [])]),
    // The kernel refuses some calls without the broker's hearing of it, under every plan: the filter's own refusals, for one.
    denialsComplete: false,
    connections: proxy?.connections() ?? [],
    ...(allowances.given.length > 0 && { allowed: allowances.given }),
    planted: findings.planted,
    ...(findings.plantedReasons && { plantedReasons: findings.plantedReasons }),
    ...(summary && { changes: summary }),
    warnings: [
      ...warnings,
      ...snapshotWarnings,
      ...end.warnings,
      ...findings.warnings,
      ...denials.warnings,
      ...allowances.warnings,
      ...dropped,
    ],
  };
}

function endingOf({ surveyed, ended }: Steps): Ending {
  const { ending } = ended.end;
  const byItself = ending.outcome === "exited" || ending.outcome === "signaled";
  return byItself && surveyed.helper.streams.inputPending() ? { ...ending, outcome: "stdin-failed" } : ending;
}
