import { listRuns } from "../../core/audit/live.js";
import type { RunChanges } from "./after-run.js";
import { usualExcludes } from "../inherit/git/defaults.js";
import type { Run } from "../../core/run/resolve.js";
import type { Surveyed } from "../../core/run/survey.js";

export interface Saved {
  /** Saves the trees once more. Call after the run's last process has ended. It never rejects. */
  compare(): Promise<RunChanges>;
}

/** With `undo`, saves the trees that the run is about to write. */
export async function save(run: Run, { planned }: Surveyed): Promise<Saved> {
  const { settings } = run.spec;
  const { site, git } = planned.policy;
  // A checkout has its own diff and reset.
  const isNeedless = settings.undo === "auto" && site.trees.length === 0;
  if (settings.undo === "off" || isNeedless) return { compare: () => Promise.resolve({ warnings: [] }) };
  const { snapshotBeforeRun } = await import("./before-run.js");
  const { snapshotAfterRun, forgetSnapshot } = await import("./after-run.js");
  const { watched, warnings } = await snapshotBeforeRun({
    id: run.id,
    plan: planned.plan,
    settings,
    stateDir: site.stateDir,
    userRules: usualExcludes(git),
    required: settings.undo === "required",
    liveIds: () => listRuns(site.stateDir).map(({ id }) => id),
    helper: run.context.helper,
    data: run.context.data,
    signal: run.signal,
    onProgress: run.request.onSnapshotProgress,
  });
  if (watched) run.cleanUp.ifNotStarted(() => forgetSnapshot(watched));
  return {
    async compare() {
      const changes = watched && (await snapshotAfterRun(watched));
      return { ...changes, warnings: [...warnings, ...(changes?.warnings ?? [])] };
    },
  };
}
