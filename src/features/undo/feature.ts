import { listRuns } from "../../core/audit/live.js";
import { userIgnoreFile } from "../../core/policy/git/ignored.js";
import { readGlobalGitConfig } from "../../core/policy/git/repositories.js";
import type { Policy } from "../../core/policy/policy.js";
import type { Feature, Hooks } from "../../core/run/feature.js";
import type { Watched } from "./before-run.js";

/** Saves the writable trees before and after a run, for `diff` and `undo`. */
export const undo: Feature = {
  hooksFor: ({ settings }) => (settings.undo === "off" ? undefined : snapshotHooks()),
};

function snapshotHooks(): Hooks {
  let watched: Watched | undefined;
  return {
    async prepare(run) {
      const { settings } = run.spec;
      const { site } = run.policy;
      // A checkout has its own diff and reset.
      if (settings.undo === "auto" && site.trees.length === 0) return {};
      const { snapshotBeforeRun } = await import("./before-run.js");
      const { forgetSnapshot } = await import("./after-run.js");
      const before = await snapshotBeforeRun({
        id: run.id,
        plan: run.plan,
        settings,
        stateDir: site.stateDir,
        userRules: usersIgnoreRules(run.policy),
        required: settings.undo === "required",
        liveIds: () => listRuns(site.stateDir).map(({ id }) => id),
        helper: run.context.helper,
        data: run.context.data,
        signal: run.signal,
        onProgress: run.request.onSnapshotProgress,
      });
      watched = before.watched;
      run.cleanUp.ifNotStarted(() => watched && forgetSnapshot(watched));
      return { warnings: before.warnings };
    },
    async finish() {
      if (!watched) return {};
      const { snapshotAfterRun } = await import("./after-run.js");
      const { summary, ...rest } = await snapshotAfterRun(watched);
      return { ...rest, report: summary ? { changes: summary } : {} };
    },
  };
}

/** Nothing, if a run could have written them: it would decide what is saved. */
function usersIgnoreRules({ site, holes }: Policy): string {
  const real = site.trustedTrace(userIgnoreFile(site, readGlobalGitConfig(site).settings))?.real;
  return real && !holes.isClosed(real) ? (site.disk.text(real) ?? "") : "";
}
