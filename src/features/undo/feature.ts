import { listRuns } from "../../core/audit/live.js";
import { userIgnoreFile } from "../../core/policy/git/ignored.js";
import { usersGit } from "../../core/policy/git/open.js";
import { readUserGitConfig } from "../../core/policy/git/user-config.js";
import type { Policy } from "../../core/policy/policy.js";
import type { Feature, Hooks } from "../../core/run/feature.js";
import type { SavedStart } from "./before-run.js";

/** Saves the writable trees before and after a run, and has its writes recorded, for `diff` and `undo`. */
export const undo: Feature = {
  hooksFor: ({ settings }) => (settings.undo === "off" ? undefined : snapshotHooks()),
  async profiles() {
    const { UNDO_SCHEMA } = await import("./snapshot/profile.js");
    return { undo: UNDO_SCHEMA };
  },
  async stores() {
    const { SNAPSHOTS } = await import("./gc.js");
    return [SNAPSHOTS];
  },
};

function snapshotHooks(): Hooks {
  let start: SavedStart | undefined;
  return {
    async prepare(run) {
      const { settings } = run.spec;
      const { site } = run.policy;
      // A checkout has its own diff and reset.
      if (settings.undo === "auto" && site.trees.length === 0) return {};
      // An agent that is set to read-only leaves nothing to undo.
      const isReadOnly = run.plan.grants.some(({ rule, access }) => rule === "workspace" && access === "read");
      if (isReadOnly) return {};
      const { snapshotBeforeRun, forgetSnapshot } = await import("./before-run.js");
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
        hostEnv: settings.hostEnv,
        program: usersGit(site),
        signal: run.signal,
        onProgress: run.request.onSnapshotProgress,
        onWait: run.request.onWait,
      });
      start = before.start;
      run.cleanUp.ifNotStarted(() => start && forgetSnapshot(start));
      // What has no copy is worth knowing while it is still there.
      // probe undo-warns-before-run: remove
      for (const warning of before.warnings) run.request.onWarning?.(warning);
      return { warnings: before.warnings, ...(start && { writeRecord: start.writeRecord }) };
    },
    async finish(writes) {
      if (!start) return {};
      const { snapshotAfterRun } = await import("./after-run.js");
      return snapshotAfterRun(start, writes);
    },
  };
}

/** Nothing, if a run could have written them: it would decide what is saved. */
function usersIgnoreRules({ site, holes }: Policy): string {
  const real = site.trustedTrace(userIgnoreFile(site, readUserGitConfig(site).settings))?.real;
  return real && !holes.isClosed(real) ? (site.disk.text(real) ?? "") : "";
}
