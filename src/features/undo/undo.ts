import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import { realDirectory } from "../../core/base/choose-run.js";
import { isWithin } from "../../core/base/names.js";
import { pacer } from "../../core/base/pace.js";
import { isWithinAny, parentOf } from "../../core/base/paths.js";
import type { UndoOptions, UndoResult } from "../../core/contract/changes.js";
import { CageError } from "../../core/contract/errors.js";
import { gitRunner } from "../../core/enforce/caged-git.js";
import { CLOCK_LAG_MS } from "../../core/fs/clock.js";
import { readInstalled } from "../../guard/stored/journal.js";
import { changedSinceInstalled, undoInstalled } from "../../guard/undo.js";
import { changesOf } from "./changes/compare.js";
import { findingsOf } from "./changes/findings.js";
import { stillInstalled } from "./changes/installed.js";
import { withSnapshotter, type Snapshotter } from "./snapshot/snapshotter.js";
import { draftNameOf, subjectOf, takeSnapshot } from "./snapshot/take.js";
import { isAlike, isSavedDirectory, type Change, type Snapshot } from "./store/entry.js";
import { findRecord, withLaterSecrets } from "./store/find.js";
import { readRecord, readRecords, writeRecord, type RunRecord } from "./store/records.js";
import type { Store } from "./store/store.js";
import { Trees } from "./store/trees.js";
import { applyRefs } from "./take-back/apply-refs.js";
import { applySteps, type Applied } from "./take-back/apply.js";
import type { Undoing } from "./take-back/choice.js";
import type { GitRunners } from "./take-back/live-git.js";
import { planUndo, type UndoPlan } from "./take-back/plan.js";
import type { Step } from "./take-back/steps.js";

/** The runs that are live, each with the trees that it can write. */
export type ListLive = () => Promise<{ id: string; trees: string[] }[]>;

/** Takes a run's changes back. With a conflict and without `force`, it changes nothing. */
export async function undoRun(stateDir: string, options: UndoOptions, listLive: ListLive): Promise<UndoResult> {
  const { store, record: found } = findRecord(stateDir, options);
  // With every run undone, the newest is found again. The undos of the runs before it must not pass for others' work.
  const isUnspecific = options.id === undefined && !options.paths?.length && !options.all;
  if (found.undone && isUnspecific) return nothingToUndo(found);
  return withSnapshotter(store, { onWait: options.onWait }, async (tools) => {
    // probe undo-waits-for-runs: remove
    refuseWhileLive(found, await listLive());
    // The run may have ended while this waited for the lock.
    return undoRecord(tools, readRecord(store, found.id) ?? found, options);
  });
}

function nothingToUndo({ id, after }: RunRecord): UndoResult {
  const lists = { conflicts: [], restored: [], removed: [], refs: [], kept: [], lost: [], discarded: [] };
  return { ok: true, id, ended: after !== undefined, attributed: true, ...lists, savedAs: null };
}

/** What has happened to a run's paths since its undo is no conflict, unless more is asked for than that undo did. */
function isUndoneAlready({ record, findings, hasPaths }: Undoing, conflicts: string[], options: UndoOptions): boolean {
  if (!record.undone || options.force) return false;
  if (options.all && Object.values(findings.authors).includes("others")) return false;
  // The undo may have kept a ref that is in use, until it is named.
  const isRef = (path: string): boolean => findings.refs.some(({ repository }) => isWithin(path, repository));
  return !hasPaths || !conflicts.some(isRef);
}

async function undoRecord(tools: Snapshotter, record: RunRecord, options: UndoOptions): Promise<UndoResult> {
  const { store } = tools;
  const { stateDir } = store;
  const guarded = withLaterSecrets(store, record);
  const present = await takeSnapshot(tools, subjectOf(guarded), { earlier: record.after ?? record.before });
  const unfinished = readRecords(store).filter(({ undoes, after }) => undoes === record.id && !after);
  const undoing = await undoingOf(store, record, present, options, unfinished.length > 0);
  const runners: GitRunners = record.git ? [tools.git, gitRunner({ program: record.git })] : [tools.git];
  const plan = await planUndo(undoing, tools.profile, runners);
  plan.steps.push(...(await stepsToRelock(undoing, unfinished.at(-1))));
  const installed = stillInstalled(stateDir, record.id).filter(({ path }) => undoing.isNamed(path));
  const conflicts = [...plan.conflicts, ...changedSinceInstalled(stateDir, record.id).filter(undoing.isNamed)];
  if (conflicts.length > 0 && isUndoneAlready(undoing, conflicts, options)) return nothingToUndo(record);
  const { refs, kept, lost, discarded } = plan;
  const result: UndoResult = {
    // probe undo-stops-at-conflicts: true
    ok: conflicts.length === 0 || options.force === true,
    id: record.id,
    ended: record.after !== undefined,
    attributed: undoing.findings.isAttributed || record.undoes !== undefined,
    conflicts,
    ...{ restored: [], removed: [], refs, kept, lost, discarded, savedAs: null },
  };
  // probe undo-dry-run-changes-nothing: false
  if (options.dryRun) return withPreview(result, plan, installed);
  if (!result.ok) return { ...result, refs: [], kept: [], lost: [], discarded: [] };
  refuseWhileLocked(plan);

  const hasLogs = plan.repositories.some(({ logs }) => logs.length > 0);
  const hasWork = plan.steps.length > 0 || refs.length > 0 || hasLogs || installed.length > 0;
  const done = hasWork ? await carryOut(tools, guarded, present, plan) : { kept: [] };
  for (const earlier of unfinished) writeRecord(store, { ...earlier, after: present });
  const whole = undoInstalled(stateDir, { ...result, ...done, kept: [...kept, ...done.kept] }, undoing);
  // Last of all: once it is marked, an undo that is run again goes on to the run before.
  if (!undoing.hasPaths) markUndone(store, record);
  return whole;
}

async function undoingOf(
  store: Store,
  record: RunRecord,
  present: Snapshot,
  options: UndoOptions,
  resumes: boolean,
): Promise<Undoing> {
  const trees = new Trees(store.objects);
  const after = record.after ?? present;
  const changes = await changesOf(trees, record, record.before, after);
  const findings = findingsOf(store, trees, record, after, changes);
  const refs = findings.refs.flatMap(({ repository, refs }) =>
    refs.map(({ name }) => ({ path: `${repository}/${name}` })),
  );
  const paths = namedPaths(
    record,
    [...changes, ...refs, ...findings.unsaved, ...readInstalled(store.stateDir, record.id)],
    options,
  );
  return {
    ...{ trees, record, findings, after, present, changes, resumes },
    sinceStart: await changesOf(trees, record, record.before, present),
    hasPaths: paths.length > 0,
    isNamed: (path) => paths.length === 0 || isWithinAny(path, paths),
    all: options.all ?? false,
  };
}

function withPreview(
  result: UndoResult,
  { steps, repositories }: UndoPlan,
  installed: ReturnType<typeof stillInstalled>,
): UndoResult {
  const logs = repositories.flatMap((each) => each.logs);
  const all = [...steps.map(({ path, wanted }) => ({ path, before: wanted })), ...logs, ...installed];
  const spared = steps.flatMap(({ path, spare }) => (spare ? { path, reason: spare } : []));
  return {
    ...result,
    restored: all.filter(({ before }) => before).map(({ path }) => path),
    removed: all.filter(({ before }) => !before).map(({ path }) => path),
    kept: [...result.kept, ...spared],
  };
}

/** An undo is recorded like a run, and before it begins, so that it can be finished and taken back. */
async function carryOut(
  tools: Snapshotter,
  record: RunRecord,
  present: Snapshot,
  plan: UndoPlan,
): Promise<Applied & Pick<UndoResult, "savedAs">> {
  const { store, session } = tools;
  const { objects } = store;
  const isMissing = ({ wanted, movedTo }: Step): boolean =>
    wanted?.type === "file" && !movedTo && !objects.has(wanted.content, wanted.size);
  const missing = plan.steps.find(isMissing)?.wanted;
  if (missing) throw objects.damaged(missing.content);
  const { workspace, gitRoots, exclusions, ignoreRules, git } = record;
  const own: RunRecord = {
    ...{ workspace, gitRoots, exclusions, ignoreRules, ...(git && { git }) },
    id: randomBytes(10).toString("hex"),
    startedAt: new Date().toISOString(),
    before: present,
    newSinceMs: Date.now() - CLOCK_LAG_MS,
    addedBytes: objects.addedBytes,
    undoes: record.id,
  };
  writeRecord(store, own);
  const subject = subjectOf(record);
  const restorer = { objects, draftName: draftNameOf(store), pause: pacer() };
  const applied = await applySteps(restorer, subject.roots, plan.steps);
  for (const repository of plan.repositories) await applyRefs(repository, `runcage undo ${record.id}`);
  let after = await takeSnapshot(tools, subject, { earlier: present });
  const logSteps = stepsForLogs(
    new Trees(objects),
    after,
    plan.repositories.flatMap(({ logs }) => logs),
  );
  if (logSteps.length > 0) {
    applied.restored.push(...(await applySteps(restorer, subject.roots, logSteps)).restored);
    after = await takeSnapshot(tools, subject, { earlier: after });
  }
  // After a power cut, the record must not say that an undo is done whose files are empty.
  for (const root of subject.roots) await session.syncFileSystem(root);
  writeRecord(store, { ...own, after });
  return { ...applied, savedAs: own.id };
}

/** git has made each log anew with its ref. One that it has not made belongs to no ref, or to one that keeps none. */
function stepsForLogs(trees: Trees, present: Snapshot, logs: Change[]): Step[] {
  return logs.flatMap(({ path, before: wanted }) => {
    const now = trees.at(present, path);
    const hasPlace = now ? now.type === "file" && !now.leftOut : isSavedDirectory(trees.at(present, parentOf(path)));
    return hasPlace ? { path, now, wanted } : [];
  });
}

/** An undo that was killed may have left a read-only directory unlocked that the run had not changed. */
async function stepsToRelock({ trees, record, present }: Undoing, killed: RunRecord | undefined): Promise<Step[]> {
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

function namedPaths(record: RunRecord, changes: { path: string }[], { paths = [], cwd }: UndoOptions): string[] {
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

function refuseWhileLocked({ repositories }: UndoPlan): void {
  // probe undo-minds-locks: []
  const [lock] = repositories.flatMap(({ locks }) => locks);
  if (!lock) return;
  const message = `Nothing was undone, since git holds the lock ${lock}. Let that git finish, or remove the file if none is running.`;
  throw new CageError("UNDO_FAILED", message);
}
