// Joins the snapshots to what only the audit log and the list of live runs know.
import { abandonedConversations } from "../agents/conversation/gc.js";
import { listRuns } from "../core/audit/live.js";
import { readLog } from "../core/audit/log-reader.js";
import { diffOfRun } from "../features/undo/diff.js";
import { collectGarbage, type Collector } from "../core/state/gc.js";
import { orphanedHomes } from "../core/state/homes.js";
import { oldSnapshots } from "../features/undo/gc.js";
import { undoRun } from "../features/undo/undo.js";
import { vettedLeftovers } from "../guard/vetted/gc.js";
import { abandonedCheckouts } from "../features/checkouts/gc.js";
import { CHOICE_OPTIONS, GC_OPTIONS, UNDO_OPTIONS, checkOptions } from "../core/config/options.js";
import type { GcResult, RunChoice, RunDiff, UndoOptions, UndoResult } from "../core/contract/changes.js";
import type { StartEvent } from "../core/contract/evidence.js";
import { oldDenials } from "./denials.js";

/** One for each kind of thing that outlasts a run. */
const COLLECTORS: Collector[] = [
  oldSnapshots,
  oldDenials,
  orphanedHomes,
  abandonedConversations,
  abandonedCheckouts,
  vettedLeftovers,
];

export function diffIn(stateDir: string, choice: RunChoice): Promise<RunDiff> {
  checkOptions(choice, CHOICE_OPTIONS);
  return diffOfRun(stateDir, choice);
}

export function undoIn(stateDir: string, options: UndoOptions): Promise<UndoResult> {
  checkOptions(options, UNDO_OPTIONS);
  return undoRun(stateDir, options, async () => {
    const live = listRuns(stateDir);
    const starts = live.length > 0 ? await loggedStarts(stateDir) : [];
    const writable = (id: string): string[] => starts.find((start) => start.id === id)?.writable ?? [];
    return live.map(({ id, workspace }) => ({ id, trees: [workspace, ...writable(id)] }));
  });
}

export function gcIn(stateDir: string, options: { dryRun?: boolean }): Promise<GcResult> {
  checkOptions(options, GC_OPTIONS);
  return collectGarbage(COLLECTORS, {
    stateDir,
    dryRun: options.dryRun ?? false,
    liveRuns: () => listRuns(stateDir),
    async loggedWorkspaces() {
      const starts = (await loggedStarts(stateDir)).filter(({ profile }) => profile === "project");
      return [...new Set(starts.map(({ workspace }) => workspace))];
    },
  });
}

async function loggedStarts(stateDir: string): Promise<StartEvent[]> {
  return (await readLog(stateDir)).flatMap((entry) => (entry.event === "start" ? entry : []));
}
