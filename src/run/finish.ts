import type { Warning } from "../base/errors.js";
import type { Report } from "../contract/report.js";
import type { FileLock, RunRequest } from "../contract/run.js";
import { Session } from "../helper/session.js";
import { findPlanted, type Planted } from "../changes/planted.js";
import { explainDenials } from "../policy/remedy.js";
import { namePatterns } from "../policy/secret-names.js";
import { claim } from "./directories.js";
import type { RunEnd } from "../helper/ending.js";
import type { CageContext } from "./context.js";
import type { Started } from "./start.js";

const DENIALS_DROPPED: Warning = {
  code: "DENIALS_DROPPED",
  message: "There were more denials than the report can list.",
};

/** Waits for the run's end, then reports it, lets the request collect its files, and cleans up. */
export async function finishRun(context: CageContext, run: Started, request: RunRequest): Promise<Report> {
  const end = await run.kept.ended;
  const durationMs = Math.round(Number(process.hrtime.bigint() - run.startedNs) / 1e6);
  await run.proxy?.close();
  const leave = await context.busy.enter();
  const session = run.session.alive ? run.session : standIn(context, run);
  let released: Promise<unknown> | undefined;
  const release = (): Promise<unknown> => (released ??= removeDirectories(run, session));
  try {
    const planted = await plantedBy(context, run, session);
    const draft = draftReport(run, end, { durationMs, ...planted });
    // With nothing to collect, the helper removes the directories while the report is being signed.
    const lock: FileLock = (path, work) => session.lock(path, work).finally(() => void (request.collect ?? release()));
    const report = await run.recording.finish(draft, lock).finally(leave);
    await request.collect?.(run.directories, report);
    return report;
  } finally {
    leave();
    await release();
    if (session !== run.session) await session.close();
  }
}

/** What cannot be removed now is swept by a later run. */
async function removeDirectories(run: Started, session: Session): Promise<void> {
  // A claim sweeps what the lost keeper held.
  if (session !== run.session) await claim(session, run.claims).catch(() => {});
  await session.release().catch(() => {});
}

/** A helper in place of a keeper that was killed. Without one, the dead session's failures end up in the report. */
function standIn({ helper, data }: CageContext, run: Started): Session {
  try {
    const session = new Session(helper);
    session.addNames(namePatterns(data));
    return session;
  } catch {
    return run.session;
  }
}

async function plantedBy({ helper }: CageContext, run: Started, session: Session): Promise<Planted> {
  const { baseline, plan, startedAt } = run;
  if (!baseline.site.settings.traits.runsTools) return { planted: [], warnings: [] };
  return findPlanted(baseline, { workspace: plan.workspace, startedMs: startedAt.getTime(), session, helper });
}

function draftReport(run: Started, end: RunEnd, more: Planted & Pick<Report, "durationMs">): Report {
  const { proxy, enforcement } = run;
  const endedByItself = end.ending.outcome === "exited" || end.ending.outcome === "signaled";
  const dropped = end.denialsDropped || proxy?.denialsDropped();
  return {
    version: 1,
    id: run.id,
    ...end.ending,
    ...(endedByItself && run.streams.inputPending() && { outcome: "stdin-failed" }),
    startedAt: run.startedAt.toISOString(),
    durationMs: more.durationMs,
    usage: end.usage,
    enforced: { landlockAbi: enforcement.landlockAbi, broker: enforcement.broker, scope: run.scope?.enforced ?? null },
    denials: explainDenials([...end.denials, ...(proxy?.denials() ?? [])], run.baseline, run.plan.network),
    // The kernel refuses some calls without the broker's hearing of it, under every plan: the filter's own refusals, for one.
    denialsComplete: false,
    connections: proxy?.connections() ?? [],
    planted: more.planted,
    ...(more.plantedReasons && { plantedReasons: more.plantedReasons }),
    warnings: [...run.warnings, ...end.warnings, ...more.warnings, ...(dropped ? [DENIALS_DROPPED] : [])],
  } as Report;
}
