import type { Warning } from "../contract/errors.js";
import type { Ending, Report } from "../contract/report.js";
import type { Compiled } from "./compile.js";
import type { Run } from "./context.js";
import type { Findings, Finished } from "./feature.js";
import type { Started } from "./start.js";
import type { Surveyed } from "./survey.js";
import type { Ended } from "./wait.js";

/** What the earlier steps returned. */
interface Steps {
  surveyed: Surveyed;
  compiled: Compiled;
  started: Started;
  ended: Ended;
  finished: Finished;
  findings: Findings;
}

const DENIALS_DROPPED: Warning = {
  code: "DENIALS_DROPPED",
  message: "There were more denials than the report can list.",
};

/** Writes the report, enters the run's end in the audit log, and signs. */
export function sign(run: Run, steps: Steps): Promise<Report> {
  const { helper, places } = steps.surveyed;
  return steps.started.recording.finish(draftReport(run, steps), async (lock, addition) => {
    const written = await helper.living.append(lock, addition);
    // With nothing to collect, the helper removes the directories while the report is being signed.
    if (written && !run.hooks.some(({ collect }) => collect)) void helper.removeDirectories(places);
    return written;
  });
}

function draftReport(run: Run, steps: Steps): Report {
  const { landlockAbi, broker } = steps.surveyed.enforcement;
  const { wayOut, scope, denials, warnings } = steps.compiled;
  const { proxy, allowances } = wayOut;
  const { end, durationMs } = steps.ended;
  const { finished, findings } = steps;
  const dropped = end.denialsDropped || proxy?.denialsDropped() ? [DENIALS_DROPPED] : [];
  return {
    version: 1,
    id: run.id,
    ...endingOf(run, steps),
    ...(run.spec.label !== undefined && { label: run.spec.label }),
    startedAt: steps.started.at.toISOString(),
    durationMs,
    usage: proxy?.meter ? { ...end.usage, requests: proxy.meter.count } : end.usage,
    enforced: { landlockAbi, broker, scope: scope?.enforced ?? null, ...watchOf(run) },
    denials: denials.conclude([...end.denials, ...(proxy?.denials() ?? [])]),
    // The kernel refuses some calls without the broker's hearing of it, under every plan: those that programs fall back from, for one.
    denialsComplete: false,
    connections: proxy?.connections() ?? [],
    ...(allowances.given.length > 0 && { allowed: allowances.given }),
    planted: findings.planted,
    ...(findings.plantedReasons && { plantedReasons: findings.plantedReasons }),
    ...finished.report,
    warnings: [
      ...warnings,
      ...(finished.warnings ?? []),
      ...end.warnings,
      ...findings.warnings,
      ...run.warnings,
      ...dropped,
    ],
  };
}

function endingOf({ limit }: Run, { surveyed, ended }: Steps): Ending {
  const { ending } = ended.end;
  const byItself = ending.outcome === "exited" || ending.outcome === "signaled";
  // probe limit-outlasts-exit: false
  if (byItself && limit.outcome) return { ...ending, outcome: limit.outcome };
  // probe lost-input-reported: false
  const isInputLost = surveyed.helper.streams.inputPending();
  return byItself && isInputLost ? { ...ending, outcome: "stdin-failed" } : ending;
}

function watchOf({ spec: { settings, limits } }: Run): Pick<Report["enforced"], "watch"> {
  if (settings.scope !== "watch") return {};
  return { watch: { memoryBytes: limits.memory ?? null, tasks: limits.tasks ?? null } };
}
