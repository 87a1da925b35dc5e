import { listSome } from "../../core/base/lists.js";
import { isWithin } from "../../core/base/names.js";
import { pacer } from "../../core/base/pace.js";
import { isBelow, outermost } from "../../core/base/paths.js";
import { CageError, diskFull, type Warning } from "../../core/contract/errors.js";
import type { Plan } from "../../core/contract/plan.js";
import type { Settings } from "../../core/contract/settings.js";
import { CLOCK_LAG_MS } from "../../core/fs/clock.js";
import { statOf } from "../../guard/baseline/git-state.js";
import { digestOfRules, lookPastIgnored } from "./snapshot/ignored.js";
import { withSnapshotter, type Snapshotter, type SnapshotterOptions } from "./snapshot/snapshotter.js";
import { takeSnapshot, type Look, type Subject } from "./snapshot/take.js";
import { identityOf } from "./store/entry.js";
import { BUDGET, GIB, IGNORED_LIMITS, SNAPSHOT_LIMITS } from "./store/limits.js";
import { pruneStore } from "./store/prune.js";
import {
  readRecords,
  removeRecord,
  writeRecord,
  writesPath,
  type Exclusions,
  type RunRecord,
} from "./store/records.js";
import { keepReserve } from "./store/room.js";
import { storeOf, type Store } from "./store/store.js";
import { Trees, type LeftOut } from "./store/trees.js";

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

export interface SavedStart {
  store: Store;
  record: RunRecord;
  order: SnapshotOrder;
  /** Where the broker is to note the run's writes, and for which trees. */
  writeRecord: { file: string; roots: string[] };
}

const REMEDY = "Have git ignore the large directories, or make them read-only with --protect.";

/** Saves the trees that a run is about to write. */
export async function snapshotBeforeRun(order: SnapshotOrder): Promise<{ start?: SavedStart; warnings: Warning[] }> {
  try {
    const [workspace] = writableTrees(order.plan);
    if (!workspace)
      throw new CageError(
        "SNAPSHOT_FAILED",
        "The run can write no directory of yours, so there is nothing to save. Name one with --write.",
      );
    const store = storeOf(order.stateDir, workspace);
    const { record, warnings } = await withSnapshotter(store, order, (tools) => saveOrTidy(tools, workspace, order));
    const wanted = { file: writesPath(store, record.id), roots: record.before.map(({ name }) => name) };
    return { start: { store, record, order, writeRecord: wanted }, warnings };
  } catch (error) {
    if (!(error instanceof CageError) || order.signal?.aborted) throw error;
    if (order.required) {
      const message = `The run was not started, as it could not be undone. ${error.message} Or run with --no-undo.`;
      throw new CageError(error.code, message, { cause: error });
    }
    return { warnings: [{ code: "UNDO_UNAVAILABLE", message: `This run cannot be undone. ${error.message}` }] };
  }
}

/** For a run that never started, so that `diff` and `undo` do not take it for the newest. */
export function forgetSnapshot({ store, record }: SavedStart): void {
  try {
    removeRecord(store, record.id);
  } catch {
    // It then reads as a run without an end, in which nothing changed.
  }
}

async function saveOrTidy(tools: Snapshotter, workspace: string, order: SnapshotOrder): ReturnType<typeof save> {
  try {
    return await save(tools, workspace, order);
  } catch (error) {
    // Half a snapshot must not keep a disk full. After Ctrl-C it stays, and shortens the next try.
    if (!order.signal?.aborted && tools.store.objects.addedBytes > 0) {
      await pruneStore(tools.store, { budget: BUDGET, liveIds: order.liveIds(), pause: pacer() }).catch(() => {});
    }
    throw error;
  }
}

async function save(
  tools: Snapshotter,
  workspace: string,
  order: SnapshotOrder,
): Promise<{ record: RunRecord; warnings: Warning[] }> {
  const { store } = tools;
  const { id, plan, settings, userRules, program } = order;
  const ignoreRules = digestOfRules(tools, userRules);
  // What was saved under other rules, as by an older release, is nothing to build on.
  const records = readRecords(store).filter((record) => record.ignoreRules === ignoreRules);
  const subject = subjectFor(plan, settings);
  const look = await lookPastIgnored(
    tools,
    subject,
    userRules,
    records.find(({ undoes }) => !undoes),
  );
  refuseExcess(look);
  const earlier = records[0]?.after ?? records[0]?.before ?? [];
  const before = await takeSnapshot(tools, subject, { earlier, look, unlocks: false });

  const leftOut = new Trees(store.objects).leftOut(before);
  if (leftOut.some(({ entry }) => entry.leftOut === "no-room")) throw diskFull(store.directory);
  const warnings = gapsIn(leftOut, look.exclusions, order.required);
  const moveable = leftOut.filter(({ entry }) => entry.leftOut !== "protected" && entry.leftOut !== "mount");
  const identities = moveable.flatMap(({ entry }) =>
    entry.leftOut ? [[identityOf(entry), entry.leftOut] as const] : [],
  );
  const record: RunRecord = {
    id,
    workspace,
    startedAt: new Date().toISOString(),
    gitRoots: subject.gitRoots,
    ...(program && { git: program }),
    exclusions: { ...look.exclusions, identities: Object.fromEntries(identities) },
    ignoreRules,
    before,
    newSinceMs: Date.now() - CLOCK_LAG_MS,
    addedBytes: store.objects.addedBytes,
  };
  writeRecord(store, record);
  keepReserve(store);
  return { record, warnings };
}

/** The user's trees that a plan lets a run write, the workspace first if it is one of them. */
function writableTrees({ grants, workspace }: Plan): string[] {
  const trees = grants.filter(({ access, own }) => access === "write" && !own).map(({ path }) => path);
  const directories = trees.filter((path) => statOf(path)?.isDirectory());
  return [...new Set([...directories.filter((path) => path === workspace), ...directories])];
}

/** What to save for a plan, before git has been asked what it ignores. */
function subjectFor(plan: Plan, { notSecret, homeRoot, stateDir }: Settings): Subject {
  const roots = outermost(writableTrees(plan));
  const isInside = (path: string): boolean => roots.some((root) => isBelow(path, root));
  const inside = plan.holes.filter(({ path }) => isInside(path));
  const outside = plan.holes.filter(({ path, kind }) => kind === "secret" && !isInside(path));
  const has = (path: string): boolean => statOf(path) !== undefined;
  const exclusions: Exclusions = {
    paths: Object.fromEntries(inside.map(({ path, kind }) => [path, kind])),
    identities: {},
    outerSecrets: outside.map(({ path }) => path).filter((path) => isWithin(path, homeRoot) && path !== stateDir),
    notSecret,
    lifted: plan.lifted.filter(isInside).sort(),
  };
  const gitRoots = roots.filter((root) => root !== plan.workspace && has(`${root}/HEAD`) && has(`${root}/objects`));
  return { roots, gitRoots, exclusions, newSinceMs: Infinity };
}

function refuseExcess({ entries, bytes }: Look): void {
  if (entries <= SNAPSHOT_LIMITS.entries && bytes <= SNAPSHOT_LIMITS.bytes) return;
  const limit =
    entries > SNAPSHOT_LIMITS.entries ? `${SNAPSHOT_LIMITS.entries} files` : `${SNAPSHOT_LIMITS.bytes / GIB} GiB`;
  throw new CageError("SNAPSHOT_TOO_LARGE", `The writable trees are past a snapshot's limit of ${limit}. ${REMEDY}`);
}

/** What the run could destroy for good, though no tool makes it again. */
function gapsIn(leftOut: LeftOut[], { paths }: Exclusions, required: boolean): Warning[] {
  const isIgnored = (path: string): boolean => paths[path] === "too-large";
  const large = leftOut.find(({ path, entry }) => entry.leftOut === "too-large" && !isIgnored(path));
  if (large && required) {
    const message = `${large.path} is past a snapshot's limit of ${SNAPSHOT_LIMITS.fileBytes / GIB} GiB for one file. ${REMEDY}`;
    throw new CageError("SNAPSHOT_TOO_LARGE", message);
  }
  const { entries, bytes } = IGNORED_LIMITS.each;
  const gaps = leftOut.flatMap(({ path, entry: { leftOut: reason = "" } }) => {
    if (isIgnored(path))
      return `${path} (too large: an ignored directory is saved up to ${bytes / GIB} GiB and ${entries} files)`;
    return ["too-large", "too-deep", "unreadable", "mount"].includes(reason) ? `${path} (${reason})` : [];
  });
  const message = `Not saved, so \`undo\` cannot bring it back: ${listSome(gaps, 5)}. To keep it safe, make it read-only with --protect.`;
  return gaps.length > 0 ? [{ code: "UNDO_INCOMPLETE", message }] : [];
}
