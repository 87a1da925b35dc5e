import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import { realDirectory } from "../../core/base/choose-run.js";
import { CageError } from "../../core/contract/errors.js";
import { isWithin } from "../../core/base/names.js";
import { isWithinAny } from "../../core/base/paths.js";
import type { UndoOptions, UndoResult } from "../../core/contract/changes.js";
import { changesOf } from "./changes/compare.js";
import { stillInstalled } from "./changes/installed.js";
import { CLOCK_LAG_MS } from "./snapshot/stat-entry.js";
import { pacer } from "../../core/base/pace.js";
import { draftNameOf, subjectOf, takeSnapshot } from "./snapshot/take.js";
import type { Snapshotter } from "./snapshot/snapshotter.js";
import { withSnapshotter } from "./snapshot/snapshotter.js";
import { isAlike, isSavedDirectory, type Snapshot } from "./store/entry.js";
import { findRecord, withLaterSecrets } from "./store/find.js";
import { readRecord, readRecords, writeRecord, type RunRecord } from "./store/records.js";
import type { Store } from "./store/store.js";
import { Trees } from "./store/trees.js";
import { readInstalled } from "../../guard/stored/journal.js";
import { changedSinceInstalled, undoInstalled } from "../../guard/undo.js";
import { applySteps } from "./take-back/apply.js";
import { gitRules } from "./take-back/git-rules.js";
import { withRepackedRefs } from "./take-back/packed-refs.js";
import { planUndo, type Step } from "./take-back/plan.js";

/** The runs that are live, each with the trees that it can write. */
export type ListLive = () => Promise<{ id: string; trees: string[] }[]>;

/** Takes a run's changes back. With a conflict and without `force`, it changes nothing. */
export async function undoRun(stateDir: string, options: UndoOptions, listLive: ListLive): Promise<UndoResult> {
  const { store, record: found } = findRecord(stateDir, options);
  return withSnapshotter(store, {}, async (tools) => {
    // probe undo-waits-for-runs: remove
    refuseWhileLive(found, await listLive());
    // The run may have ended while this waited for the lock.
    const record = readRecord(store, found.id) ?? found;
    return undoRecord(stateDir, tools, record, options);
  });
}

async function undoRecord(
  stateDir: string,
  tools: Snapshotter,
  record: RunRecord,
  options: UndoOptions,
): Promise<UndoResult> {
  const { store } = tools;
  const trees = new Trees(store.objects);
  const guarded = withLaterSecrets(store, record);
  const present = await takeSnapshot(tools, subjectOf(guarded), { earlier: record.after ?? record.before });
  const byRun = await changesOf(trees, record, record.before, record.after ?? present);
  const changes = withRepackedRefs(trees, record, present, byRun);
  const paths = chosenPaths(record, [...changes, ...readInstalled(stateDir, record.id)], options);
  const unfinished = readRecords(store).filter(({ undoes, after }) => undoes === record.id && !after);
  const git = await gitRules(trees, record, present, changes, paths.length === 0);
  const plan = planUndo({ trees, record, changes, present, git, paths, resumes: unfinished.length > 0 });
  const { kept, lost } = plan;
  const isChosen = (path: string): boolean => paths.length === 0 || isWithinAny(path, paths);
  const conflicts = [...plan.conflicts, ...changedSinceInstalled(stateDir, record.id).filter(isChosen)];
  const result = { id: record.id, ended: !!record.after, conflicts, restored: [], removed: [], savedAs: null };
  // probe undo-stops-at-conflicts: false
  if (conflicts.length > 0 && !options.force) return { ok: false, ...result, kept: [], lost: [] };

  const steps = [...plan.steps, ...(await stepsToRelock(trees, record, unfinished.at(-1), present))];
  const hasInstalled = stillInstalled(stateDir, record.id).some(({ path }) => isChosen(path));
  const done = steps.length > 0 || hasInstalled ? await carryOut(tools, guarded, present, steps) : { kept: [] };
  for (const earlier of unfinished) writeRecord(store, { ...earlier, after: present });
  const whole = undoInstalled(stateDir, { ok: true, ...result, ...done, kept: [...kept, ...done.kept], lost }, options);
  // Last of all: once it is marked, an undo that is run again goes on to the run before.
  if (paths.length === 0) markUndone(store, record);
  return whole;
}

/** An undo is recorded like a run, and before it begins, so that it can be finished and taken back. */
async function carryOut(
  tools: Snapshotter,
  record: RunRecord,
  present: Snapshot,
  steps: Step[],
): Promise<Pick<UndoResult, "restored" | "removed" | "kept" | "savedAs">> {
  const { store } = tools;
  const { objects } = store;
  const isMissing = ({ wanted, movedTo }: Step): boolean =>
    wanted?.type === "file" && !movedTo && !objects.has(wanted.content, wanted.size);
  const missing = steps.find(isMissing)?.wanted;
  if (missing) throw objects.damaged(missing.content);
  const { workspace, gitRoots, exclusions, ignoreRules } = record;
  const own: RunRecord = {
    ...{ workspace, gitRoots, exclusions, ignoreRules },
    id: randomBytes(10).toString("hex"),
    startedAt: new Date().toISOString(),
    before: present,
    newSinceMs: Date.now() - CLOCK_LAG_MS,
    addedBytes: objects.addedBytes,
    undoes: record.id,
  };
  writeRecord(store, own);
  const subject = subjectOf(record);
  const applied = await applySteps({ objects, draftName: draftNameOf(store), pause: pacer() }, subject.roots, steps);
  writeRecord(store, { ...own, after: await takeSnapshot(tools, subject, { earlier: present }) });
  return { ...applied, savedAs: own.id };
}

/** An undo that was killed may have left a read-only directory unlocked that the run had not changed. */
async function stepsToRelock(
  trees: Trees,
  record: RunRecord,
  killed: RunRecord | undefined,
  present: Snapshot,
): Promise<Step[]> {
  const since = killed ? await changesOf(trees, killed, killed.before, present) : [];
  return since.flatMap(({ path, before: wanted, after: now }) => {
    const isUnlocked = isSavedDirectory(wanted) && isSavedDirectory(now) && now.mode === (wanted.mode | 0o700);
    return isUnlocked && isAlike(wanted, trees.at(record.before, path)) ? { path, now, wanted } : [];
  });
}

function markUndone(store: Store, record: RunRecord): void {
  writeRecord(store, { ...record, undone: true });
  // Taking an undo back brings its run back, taking that back in turn removes it again, and so on.
  let undone = false;
  let earlier = record.undoes && readRecord(store, record.undoes);
  while (earlier) {
    writeRecord(store, { ...earlier, undone });
    undone = !undone;
    earlier = earlier.undoes && readRecord(store, earlier.undoes);
  }
}

function chosenPaths(record: RunRecord, changes: { path: string }[], { paths = [], cwd }: UndoOptions): string[] {
  return paths.map((typed) => {
    const path = typed.startsWith("/") ? resolve(typed) : resolve(realDirectory(cwd), typed);
    if (typed !== "" && changes.some((change) => isWithin(change.path, path))) return path;
    const message = `Run ${record.id} has no recorded change at ${JSON.stringify(typed)}. \`runcage diff --stat\` lists its changes.`;
    throw new CageError("UNDO_FAILED", message);
  });
}

function refuseWhileLive({ before }: RunRecord, live: Awaited<ReturnType<ListLive>>): void {
  const overlaps = (tree: string): boolean => before.some(({ name }) => isWithin(name, tree) || isWithin(tree, name));
  const run = live.find(({ trees }) => trees.some(overlaps));
  if (!run) return;
  const message = `Run ${run.id} is live and can write here. Wait for it, or end it with \`runcage stop ${run.id}\`.`;
  throw new CageError("UNDO_FAILED", message);
}
