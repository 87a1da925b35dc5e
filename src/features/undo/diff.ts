import { realDirectory } from "../../core/base/choose-run.js";
import { isWithin } from "../../core/base/names.js";
import type { RunChoice, RunDiff } from "../../core/contract/changes.js";
import { subjectOf, takeSnapshot } from "./snapshot/take.js";
import { withSnapshotter } from "./snapshot/snapshotter.js";
import { findRecord, withLaterSecrets } from "./store/find.js";
import { Trees } from "./store/trees.js";
import { changesOf } from "./changes/compare.js";
import { withInstalled } from "./changes/installed.js";
import { lineCountsOf, patchOf } from "./changes/patch.js";
import { changedFile, summarize } from "./changes/summary.js";

/** What a run changed. Where its end is not recorded, as while it lasts, the present stands in for that. */
export async function diffOfRun(stateDir: string, choice: RunChoice): Promise<RunDiff> {
  const { store, record } = findRecord(stateDir, choice);
  const after =
    record.after ??
    (await withSnapshotter(store, {}, (tools) =>
      takeSnapshot(tools, subjectOf(withLaterSecrets(store, record)), { earlier: record.before, unlocks: false }),
    ));
  const trees = new Trees(store.objects);
  const changes = withInstalled(await changesOf(trees, record, record.before, after), record.installed);
  const here = realDirectory(choice.cwd);
  const other = record.before.find(({ name }) => isWithin(here, name) && !isWithin(record.workspace, name));
  const root = other?.name ?? record.workspace;
  return {
    id: record.id,
    root,
    ended: record.after !== undefined,
    summary: summarize(trees, record, after, changes),
    files: changes.map(changedFile),
    patch: () => patchOf(store.objects, root, changes),
    lineCounts: () => lineCountsOf(store.objects, root, changes),
  };
}
