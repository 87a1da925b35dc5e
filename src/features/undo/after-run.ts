import type { Warning } from "../../core/contract/errors.js";
import { isBelow } from "../../core/base/paths.js";
import { messageOf } from "../../core/base/errors.js";
import type { ChangeSummary } from "../../core/contract/changes.js";
import type { Written } from "../../core/contract/run.js";
import { changesOf } from "./changes/compare.js";
import type { Change } from "./store/entry.js";
import { saveInstalled, withInstalled } from "./changes/installed.js";
import { summarize } from "./changes/summary.js";
import { pruneByItself } from "./gc.js";
import { isAlike } from "./store/entry.js";
import { removeRecord, writeRecord } from "./store/records.js";
import { Trees } from "./store/trees.js";
import type { Watched } from "./before-run.js";
import { subjectOf, takeSnapshot } from "./snapshot/take.js";
import { withSnapshotter } from "./snapshot/snapshotter.js";

/** Without both snapshots there are only warnings. */
export interface RunChanges {
  summary?: ChangeSummary;
  written?: Written;
  /** Whether both snapshots hold this very file. */
  isUnchanged?: (path: string) => boolean;
  warnings: Warning[];
}

const MOST_WRITTEN = 10_000;

/** Saves the trees as the run left them. Call after its last process has ended. It never rejects. */
export async function snapshotAfterRun({ store, record, order }: Watched): Promise<RunChanges> {
  // A run that was cancelled needs its undo most, so the signal has no say here.
  const options = { ...order, signal: undefined };
  let result: RunChanges;
  try {
    result = await withSnapshotter(store, options, async (tools) => {
      const after = await takeSnapshot(tools, subjectOf(record), { earlier: record.before });
      const installed = saveInstalled(order.stateDir, store.objects, record);
      writeRecord(store, { ...record, after, installed, addedBytes: store.objects.addedBytes });
      const trees = new Trees(store.objects);
      const changes = withInstalled(await changesOf(trees, record, record.before, after), installed);
      const isUnchanged = (path: string): boolean => {
        const entry = trees.at(after, path);
        return entry !== undefined && !entry.leftOut && isAlike(entry, trees.at(record.before, path));
      };
      const summary = summarize(trees, record, after, changes);
      return { summary, written: writtenIn(record.workspace, changes), isUnchanged, warnings: [] };
    });
  } catch (error) {
    const message = `What the run changed is not recorded: ${messageOf(error)} \`runcage undo --force\` still goes back to its start.`;
    return { warnings: [{ code: "CHANGES_UNKNOWN", message }] };
  }
  await pruneByItself(store, order.stateDir, order.liveIds, options).catch((error: unknown) => {
    result.warnings.push({ code: "PRUNE_FAILED", message: `Old snapshots were not removed: ${messageOf(error)}` });
  });
  return result;
}

/** For a run that never started, so that `diff` and `undo` do not take it for the newest. */
export function forgetSnapshot({ store, record }: Watched): void {
  try {
    removeRecord(store, record.id);
  } catch {
    // It then reads as a run without an end, in which nothing changed.
  }
}

function writtenIn(workspace: string, changes: Change[]): Written {
  const files = changes.flatMap(({ path, after, gitDirectory }) => {
    const isWritten = after?.type === "file" && !gitDirectory && isBelow(path, workspace);
    return isWritten ? { path: path.slice(workspace.length + 1), bytes: after.size } : [];
  });
  const hidesFiles = changes.some(({ after }) => after?.type === "directory" && after.leftOut);
  return { files: files.slice(0, MOST_WRITTEN), filesComplete: files.length <= MOST_WRITTEN && !hidesFiles };
}
