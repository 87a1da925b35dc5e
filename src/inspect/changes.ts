// Joins the snapshots to what only the audit log and the list of live runs know.
import { listRuns } from "../core/audit/live.js";
import { readLog } from "../core/audit/log-reader.js";
import { collectGarbage } from "../core/state/gc.js";
import { diffOfRun } from "../features/undo/diff.js";
import { followMoves } from "../features/undo/moved.js";
import { undoRun } from "../features/undo/undo.js";
import { DIFF_OPTIONS, GC_OPTIONS, UNDO_OPTIONS, checkOptions } from "../core/config/options.js";
import type { GcOptions, GcResult, DiffOptions, RunDiff, UndoOptions, UndoResult } from "../core/contract/changes.js";
import type { LogEntry, StartEvent } from "../core/contract/evidence.js";
import { allKinds } from "./stored-kinds.js";

export async function diffIn(stateDir: string, choice: DiffOptions): Promise<RunDiff> {
  checkOptions(choice, DIFF_OPTIONS);
  await followMoves(stateDir, choice);
  return diffOfRun(stateDir, choice);
}

export async function undoIn(stateDir: string, options: UndoOptions): Promise<UndoResult> {
  checkOptions(options, UNDO_OPTIONS);
  await followMoves(stateDir, options);
  return undoRun(stateDir, options, async () => {
    const live = listRuns(stateDir);
    const starts = live.length > 0 ? await loggedStarts(stateDir) : [];
    const writable = (id: string): string[] => starts.find((start) => start.id === id)?.writable ?? [];
    return live.map(({ id, workspace }) => ({ id, trees: [workspace, ...writable(id)] }));
  });
}

export async function gcIn(stateDir: string, options: GcOptions): Promise<GcResult> {
  checkOptions(options, GC_OPTIONS);
  return collectGarbage(await allKinds(), {
    stateDir,
    dryRun: options.dryRun ?? false,
    onWait: options.onWait,
    liveRuns: () => listRuns(stateDir),
    async loggedWorkspaces() {
      const starts = (await loggedStarts(stateDir)).filter(({ profile }) => profile === "project");
      return new Map(starts.map(({ workspace, at }) => [workspace, Date.parse(at)]));
    },
  });
}

async function loggedStarts(stateDir: string): Promise<(LogEntry & StartEvent)[]> {
  return (await readLog(stateDir)).flatMap((entry) => (entry.event === "start" ? entry : []));
}
