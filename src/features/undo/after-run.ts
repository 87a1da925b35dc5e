import { rmSync } from "node:fs";
import { messageOf } from "../../core/base/errors.js";
import { isBelow } from "../../core/base/paths.js";
import type { Written } from "../../core/contract/run.js";
import type { WriteRecord } from "../../core/helper/write-record.js";
import type { Finished } from "../../core/run/feature.js";
import type { SavedStart } from "./before-run.js";
import { changesOf } from "./changes/compare.js";
import { workOutFindings } from "./changes/findings.js";
import { saveInstalled, withInstalled } from "./changes/installed.js";
import { summarize } from "./changes/summary.js";
import { pruneByItself } from "./gc.js";
import { rebuiltByRun } from "./snapshot/ignored.js";
import { withSnapshotter, type Snapshotter } from "./snapshot/snapshotter.js";
import { subjectOf, takeSnapshot } from "./snapshot/take.js";
import { isAlike, type Change } from "./store/entry.js";
import { writeRecord, writesPath, type RunRecord } from "./store/records.js";
import { Trees } from "./store/trees.js";

const MOST_WRITTEN = 10_000;

/** Saves the trees as the run left them. Call after its last process has ended. It never rejects. */
export async function snapshotAfterRun(start: SavedStart, writes: WriteRecord): Promise<Finished> {
  const { store, order } = start;
  const endedMs = Date.now();
  // A run that was cancelled needs its undo most, so the signal has no say here.
  const options = { ...order, signal: undefined };
  let finished: Finished;
  try {
    finished = await withSnapshotter(store, options, (tools) => saveEnd(tools, start, writes, endedMs));
  } catch (error) {
    const message = `What the run changed is not recorded: ${messageOf(error)} \`runcage undo --force\` still goes back to its start.`;
    return { warnings: [{ code: "CHANGES_UNKNOWN", message }] };
  }
  try {
    await pruneByItself(store, order.liveIds, options);
    return finished;
  } catch (error) {
    return {
      ...finished,
      warnings: [{ code: "PRUNE_FAILED", message: `Old snapshots were not removed: ${messageOf(error)}` }],
    };
  }
}

async function saveEnd(
  tools: Snapshotter,
  { record: started, order }: SavedStart,
  writes: WriteRecord,
  endedMs: number,
): Promise<Finished> {
  const { store, session } = tools;
  const { objects } = store;
  const { before } = started;
  const trees = new Trees(objects);
  const rebuilt = await rebuiltByRun(tools, trees, started, writes, order.userRules);
  const subject = subjectOf(started);
  const paths = {
    ...Object.fromEntries(rebuilt.map((path) => [path, "ignored" as const])),
    ...subject.exclusions.paths,
  };
  const after = await takeSnapshot(
    tools,
    { ...subject, exclusions: { ...subject.exclusions, paths } },
    { earlier: before },
  );

  const saved = await changesOf(trees, started, before, after);
  const findings = workOutFindings(trees, started, after, saved, writes);
  const installed = saveInstalled(store.stateDir, objects, started);
  const stored = objects.put(Buffer.from(JSON.stringify(findings)));
  await objects.flush(session);
  const record: RunRecord = {
    ...started,
    after,
    endedMs,
    installed,
    rebuilt,
    findings: stored,
    addedBytes: objects.addedBytes,
  };
  writeRecord(store, record);
  rmSync(writesPath(store, record.id), { force: true });

  const changes = withInstalled(saved, installed);
  return {
    report: { changes: summarize(record, changes, findings) },
    written: writtenIn(record.workspace, changes),
    isUnchanged(path) {
      const entry = trees.at(after, path);
      return entry !== undefined && !entry.leftOut && isAlike(entry, trees.at(before, path));
    },
  };
}

function writtenIn(workspace: string, changes: Change[]): Written {
  const files = changes.flatMap(({ path, after, gitDirectory }) => {
    const isWritten = after?.type === "file" && !gitDirectory && isBelow(path, workspace);
    return isWritten ? { path: path.slice(workspace.length + 1), bytes: after.size } : [];
  });
  const hidesFiles = changes.some(({ after }) => after?.type === "directory" && after.leftOut);
  return { files: files.slice(0, MOST_WRITTEN), filesComplete: files.length <= MOST_WRITTEN && !hidesFiles };
}
