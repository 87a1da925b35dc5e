import { statSync } from "node:fs";
import { pacer } from "../../core/base/pace.js";
import { withSnapshotter, type SnapshotterOptions } from "./snapshot/snapshotter.js";
import { BUDGET } from "./store/limits.js";
import { DAY_MS } from "../../core/state/gc.js";
import { isOverBudget, pruneStore, type Pruning } from "./store/prune.js";
import { readRecords, recordPath } from "./store/records.js";
import { allStores, STORES, type Store } from "./store/store.js";
import type { Chore, GcContext, Kind } from "../../core/state/kind.js";

export const SNAPSHOTS: Kind = { ...STORES, sweep: oldSnapshots };

/** The snapshots past the budget. Those of a workspace that is gone stay as long as any: they may be its only copy. */
function oldSnapshots({ stateDir, dryRun, liveRuns, onWait }: GcContext): Chore[] {
  const liveIds = (): string[] => liveRuns().map(({ id }) => id);
  return allStores(stateDir).map((store) => ({
    path: store.directory,
    async collect() {
      const dropped = await prune(store, liveIds, { onWait }, { dryRun });
      return dropped.map(({ id, reason }) => ({ path: recordPath(store, id), reason }));
    },
  }));
}

/** After a run: prunes its own store if that is due, and the stores that no run has used for too long. */
export async function pruneByItself(own: Store, liveIds: () => string[], options: SnapshotterOptions): Promise<void> {
  const due = allStores(own.stateDir).filter((store) => store.directory !== own.directory && isIdle(store));
  if (isOverBudget(readRecords(own), BUDGET)) due.push(own);
  for (const store of due) await prune(store, liveIds, options);
}

function prune(
  store: Store,
  liveIds: () => string[],
  options: SnapshotterOptions,
  more: Pick<Pruning, "dryRun"> = {},
): ReturnType<typeof pruneStore> {
  return withSnapshotter(store, options, () =>
    pruneStore(store, { budget: BUDGET, liveIds: liveIds(), pause: pacer(), ...more }),
  );
}

function isIdle({ directory }: Store): boolean {
  const used = [`${directory}/runs`, directory].map((path) => statSync(path, { throwIfNoEntry: false })).find(Boolean);
  return used !== undefined && Date.now() - used.mtimeMs > BUDGET.days * DAY_MS;
}
