import { listSome } from "../../core/base/lists.js";
import { CageError, type Warning } from "../../core/contract/errors.js";
import type { Plan } from "../../core/contract/plan.js";
import type { Settings } from "../../core/contract/settings.js";
import { BUDGET, GIB, SNAPSHOT_LIMITS } from "./store/limits.js";
import { identityOf } from "./store/entry.js";
import { pruneStore } from "./store/prune.js";
import { readRecords, writeRecord, type RunRecord } from "./store/records.js";
import { storeOf, type Store } from "./store/store.js";
import { Trees } from "./store/trees.js";
import { CLOCK_LAG_MS } from "./snapshot/stat-entry.js";
import { digestOfRules, lookPastIgnored, subjectFor, writableTrees } from "./snapshot/exclusions.js";
import { pacer } from "../../core/base/pace.js";
import { takeSnapshot, type Look } from "./snapshot/take.js";
import type { Snapshotter } from "./snapshot/snapshotter.js";
import { withSnapshotter, type SnapshotterOptions } from "./snapshot/snapshotter.js";

export interface SnapshotOrder extends SnapshotterOptions {
  id: string;
  plan: Plan;
  settings: Settings;
  /** A real path. */
  stateDir: string;
  /** The text of the user's own ignore file. */
  userRules: string;
  /** Whether the run must not start without its snapshot. */
  required: boolean;
  liveIds(): string[];
}

/** A run whose start is saved. */
export interface Watched {
  store: Store;
  record: RunRecord;
  order: SnapshotOrder;
}

const REMEDY = "Have git ignore the large directories, or make them read-only with --protect.";

/** Saves the trees that a run is about to write. */
export async function snapshotBeforeRun(order: SnapshotOrder): Promise<{ watched?: Watched; warnings: Warning[] }> {
  try {
    const [workspace] = writableTrees(order.plan);
    if (!workspace) throw new CageError("SNAPSHOT_FAILED", "The run can write no directory of yours. Give it one.");
    const store = storeOf(order.stateDir, workspace);
    const { record, warnings } = await withSnapshotter(store, order, (tools) => saveOrTidy(tools, workspace, order));
    return { watched: { store, record, order }, warnings };
  } catch (error) {
    if (!(error instanceof CageError) || order.signal?.aborted) throw error;
    if (order.required) {
      const message = `The run was not started, as it could not be undone. ${error.message} Or run with --no-undo.`;
      throw new CageError(error.code, message, { cause: error });
    }
    return { warnings: [{ code: "UNDO_UNAVAILABLE", message: `This run cannot be undone. ${error.message}` }] };
  }
}

async function saveOrTidy(tools: Snapshotter, workspace: string, order: SnapshotOrder): ReturnType<typeof save> {
  try {
    return await save(tools, workspace, order);
  } catch (error) {
    // Half a snapshot must not keep a disk full. After Ctrl-C it stays, and shortens the next try.
    if (!order.signal?.aborted && tools.store.objects.addedBytes > 0)
      await pruneStore(tools.store, { budget: BUDGET, liveIds: order.liveIds(), pause: pacer() }).catch(() => {});
    throw error;
  }
}

async function save(
  tools: Snapshotter,
  workspace: string,
  order: SnapshotOrder,
): Promise<{ record: RunRecord; warnings: Warning[] }> {
  const { store } = tools;
  const { id, plan, settings, userRules } = order;
  const records = readRecords(store);
  const subject = subjectFor(plan, settings);
  const lastRun = records.find(({ undoes }) => !undoes);
  const look = await lookPastIgnored(tools, subject, userRules, lastRun);
  refuseExcess(look);
  const earlier = records[0]?.after ?? records[0]?.before ?? [];
  const before = await takeSnapshot(tools, subject, { earlier, look, unlocks: false });

  const leftOut = new Trees(store.objects).leftOut(before);
  const warnings = gapsIn(leftOut, order.required);
  const moveable = leftOut.filter(({ entry }) => entry.leftOut !== "protected" && entry.leftOut !== "mount");
  const identities = moveable.flatMap(({ entry }) =>
    entry.leftOut ? [[identityOf(entry), entry.leftOut] as const] : [],
  );
  const record: RunRecord = {
    id,
    workspace,
    startedAt: new Date().toISOString(),
    gitRoots: subject.gitRoots,
    exclusions: { ...look.exclusions, identities: Object.fromEntries(identities) },
    ignoreRules: digestOfRules(userRules),
    before,
    newSinceMs: Date.now() - CLOCK_LAG_MS,
    addedBytes: store.objects.addedBytes,
  };
  writeRecord(store, record);
  return { record, warnings };
}

function refuseExcess({ entries, bytes }: Look): void {
  if (entries <= SNAPSHOT_LIMITS.entries && bytes <= SNAPSHOT_LIMITS.bytes) return;
  const limit =
    entries > SNAPSHOT_LIMITS.entries ? `${SNAPSHOT_LIMITS.entries} files` : `${SNAPSHOT_LIMITS.bytes / GIB} GiB`;
  throw new CageError("SNAPSHOT_TOO_LARGE", `The writable trees are past a snapshot's limit of ${limit}. ${REMEDY}`);
}

/** What the run could destroy for good, though the user has not said that it is of no value. */
function gapsIn(leftOut: ReturnType<Trees["leftOut"]>, required: boolean): Warning[] {
  const large = leftOut.find(({ entry }) => entry.leftOut === "too-large");
  if (large && required) {
    const message = `${large.path} is past a snapshot's limit of ${SNAPSHOT_LIMITS.fileBytes / GIB} GiB for one file. ${REMEDY}`;
    throw new CageError("SNAPSHOT_TOO_LARGE", message);
  }
  const gaps = leftOut.filter(({ entry }) =>
    ["too-large", "too-deep", "unreadable", "mount"].includes(entry.leftOut ?? ""),
  );
  const named = listSome(
    gaps.map(({ path, entry }) => `${path} (${entry.leftOut})`),
    3,
  );
  const message = `Not saved, so \`undo\` cannot bring it back: ${named}. --protect makes it read-only.`;
  return gaps.length > 0 ? [{ code: "UNDO_INCOMPLETE", message }] : [];
}
