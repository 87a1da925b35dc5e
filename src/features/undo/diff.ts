import { realDirectory } from "../../core/base/choose-run.js";
import { isWithin } from "../../core/base/names.js";
import type { DiffOptions, RunDiff } from "../../core/contract/changes.js";
import { changesOf } from "./changes/compare.js";
import { findingsOf } from "./changes/findings.js";
import { withInstalled } from "./changes/installed.js";
import { lineCountsOf, patchOf } from "./changes/patch.js";
import { changedFiles, summarize } from "./changes/summary.js";
import { withSnapshotter } from "./snapshot/snapshotter.js";
import { subjectOf, takeSnapshot } from "./snapshot/take.js";
import type { Change } from "./store/entry.js";
import { findRecord, withLaterSecrets } from "./store/find.js";
import { Trees } from "./store/trees.js";

/** What changed during a run. Where its end is not recorded, as while it lasts, the present stands in for that. */
export async function diffOfRun(stateDir: string, options: DiffOptions): Promise<RunDiff> {
  const { store, record } = findRecord(stateDir, options);
  const after =
    record.after ??
    (await withSnapshotter(store, { onWait: options.onWait }, (tools) =>
      takeSnapshot(tools, subjectOf(withLaterSecrets(store, record)), { earlier: record.before, unlocks: false }),
    ));
  const trees = new Trees(store.objects);
  const saved = await changesOf(trees, record, record.before, after);
  const findings = findingsOf(store, trees, record, after, saved);
  const changes = withInstalled(saved, record.installed);
  const here = realDirectory(options.cwd);
  const other = record.before.find(({ name }) => isWithin(here, name) && !isWithin(record.workspace, name));
  const root = other?.name ?? record.workspace;
  return {
    id: record.id,
    root,
    ended: record.after !== undefined,
    summary: summarize(record, changes, findings),
    files: changedFiles(changes, findings),
    undone: record.undone === true,
    patch: (paths) => patchOf(store.objects, root, changesAt(changes, paths)),
    lineCounts: (paths) => lineCountsOf(store.objects, root, changesAt(changes, paths)),
  };
}

function changesAt(changes: Change[], paths: string[] | undefined): Change[] {
  const wanted = new Set(paths);
  return paths ? changes.filter(({ path }) => wanted.has(path)) : changes;
}
