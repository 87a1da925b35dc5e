// The guard stands between a run and the files that tools outside obey. While the run is live it vets each write to a
// protected file (vetted/), and afterwards it lists what the run planted (planted/). Both compare with one baseline, and
// both ask history/ which commits are the user's.
import { messageOf } from "../core/base/errors.js";
import { Gate } from "../core/base/gate.js";
import { isWithinAny } from "../core/base/paths.js";
import { CageError, type Warning } from "../core/contract/errors.js";
import { siteGit } from "../core/enforce/caged-git.js";
import type { Answerers, ProtectedChange, Reply } from "../core/helper/questions.js";
import type { Findings, GuardedRun, PlannedRun } from "../core/run/feature.js";
import { baselineOf, type StartedRun } from "./baseline/baseline.js";
import { waitingForLock } from "./files/versions.js";
import { GitlinkMarks } from "./gitlinks/marks.js";
import { indexesAbove, liftMarks, markHeld, type CheckoutIndex } from "./held/marks.js";
import { heldWarnings } from "./held/waiting.js";
import { GitAfterRun } from "./history/after-run.js";
import { noteForgeTips, notePushableRefs } from "./history/forge.js";
import { placeMarkers, type Marker } from "./history/markers.js";
import { findPlanted } from "./planted/planted.js";
import { Untold } from "./planted/untold.js";
import { hasOlderCopies } from "./stored/copies.js";
import { isByGit, readHeld } from "./stored/held.js";
import type { HeldRecord } from "./stored/kinds.js";
import type { Vetter } from "./vetted/vetter.js";

export function guard(run: PlannedRun): GuardedRun {
  return new RunGuard(run);
}

class RunGuard implements GuardedRun {
  readonly #planned: PlannedRun;
  /** Questions are answered one at a time, in the order of asking. */
  readonly #turns = new Gate(1);
  #run!: StartedRun;
  #markers: Marker[] = [];
  #vetter: Vetter | undefined;
  #gitlinks: GitlinkMarks | undefined;
  #untold: Untold | undefined;
  /** What `finishWrites` gave. */
  #warnings: Warning[] = [];

  constructor(planned: PlannedRun) {
    this.#planned = planned;
  }

  readonly answerers: Answerers = {
    "protected-change": (change, { thread, signal }) => this.#turns.during(() => this.#answer(change, thread), signal),
    "worktree-removal": (path, { signal }) =>
      this.#turns.during(async () => (await this.#loadVetter()).answerWorktreeRemoval(path), signal),
    settle: (_, { thread }) =>
      this.#turns.during(async () => ({ allowed: (await this.#vetter?.settle(thread)) ?? false })),
  };

  async begin(startedAt: Date): Promise<void> {
    const { id, policy, plan, privateDirectory, context, cleanUp, proxy } = this.#planned;
    const { stateDir, settings } = policy.site;
    const runGit = siteGit(policy.site, context.helper);
    const baseline = await baselineOf(policy, runGit);
    this.#run = { id, startedAt, workspace: plan.workspace, privateDirectory, stateDir, baseline, runGit };
    try {
      notePushableRefs(this.#run);
      this.#markers = placeMarkers(this.#run);
    } catch (cause) {
      const message = `The state of git's refs could not be saved: ${messageOf(cause)}. Make room in stateDir, or mend it.`;
      throw new CageError("STATE_UNAVAILABLE", message, { cause });
    }
    cleanUp.ifNotStarted(async () => {
      for (const { store } of this.#markers) store.removeMarker(id);
      await this.#liftMarks(this.#heldHere());
      await this.#gitlinks?.finish();
    });
    await this.#tellOfEarlierRuns();
    // probe later-runs-mark-held-files: remove
    this.#markHeldFiles();
    proxy?.forges?.onBranches((url, branches) => this.#noteBranches(url, branches));
    if (settings.protectStartup) this.#gitlinks = new GitlinkMarks(this.#run, this.#writableCheckouts());
    cleanUp.atEnd(() => this.#gitlinks?.stopWatching());
    await this.#gitlinks?.begin();
  }

  async finishWrites(): Promise<Warning[]> {
    const vetted = await this.#turns.during(async () => (await this.#vetter?.finish()) ?? []);
    const held = this.#heldHere();
    // probe marks-end-with-their-run: []
    const unlifted = await this.#liftMarks(held);
    const gitlinks = (await this.#gitlinks?.finish()) ?? [];
    this.#warnings = [...heldWarnings(held, this.#run), ...vetted, ...unlifted, ...gitlinks];
    return this.#warnings;
  }

  async inspect(ended: Parameters<GuardedRun["inspect"]>[0]): Promise<Findings> {
    const git = new GitAfterRun(this.#run, this.#markers);
    await git.readReftables();
    const { runsTools } = this.#run.baseline.site.settings.traits;
    const nothing: Findings = { planted: [], warnings: [] };
    // Both mostly wait for git, so they go side by side.
    const [unrecorded, found] = await Promise.all([
      git.record(),
      runsTools ? findPlanted(this.#run, { ...ended, git }) : nothing,
    ]);
    this.#untold?.end({ ...found, warnings: [...this.#warnings, ...found.warnings] });
    return { ...found, warnings: [...unrecorded, ...found.warnings] };
  }

  /** Most runs change no protected file, so what judges such changes is loaded at the first one. */
  async #answer(change: ProtectedChange, thread: number): Promise<Reply> {
    // probe new-gitlinks-marked: remove
    if (change.operation === "index") this.#gitlinks?.markNext(change.source, change.path);
    const isAboutIndex = change.operation === "index" || change.operation === "message";
    if (!this.#vetter && isAboutIndex) {
      // probe later-runs-know-held-changes: true
      if (!this.#heldHere().some(isByGit)) return { allowed: false };
    }
    return (await this.#loadVetter()).answer(change, thread);
  }

  async #loadVetter(): Promise<Vetter> {
    const { Vetter } = await import("./vetted/vetter.js");
    this.#vetter ??= new Vetter(this.#run, this.#markers, this.#planned.denials.addCause);
    return this.#vetter;
  }

  async #tellOfEarlierRuns(): Promise<void> {
    const { trees, settings } = this.#run.baseline.site;
    if (trees.length === 0 || !settings.traits.runsTools) return;
    this.#untold = new Untold(this.#planned, this.#run);
    try {
      await this.#untold.begin();
    } catch (cause) {
      const message = `The record of this run could not be saved: ${messageOf(cause)}. Make room in stateDir, or mend it.`;
      throw new CageError("STATE_UNAVAILABLE", message, { cause });
    }
  }

  #noteBranches(url: string, branches: Map<string, string>): void {
    try {
      noteForgeTips(this.#run, this.#markers, url, branches);
    } catch (error) {
      const effect = "so what was fetched from there counts as the run's";
      this.#planned.warn(
        "HISTORY_UNRECORDED",
        `The branches of ${url} could not be recorded, ${effect}. ${messageOf(error)}`,
      );
    }
  }

  #markHeldFiles(): void {
    const held = this.#heldHere();
    if (held.length === 0) return;
    for (const checkout of this.#writableCheckouts()) {
      try {
        liftMarks(this.#run.stateDir, checkout);
        markHeld(checkout, held);
      } catch {
        // A git outside has the lock. Until the run's git next writes the index, it is refused the old content instead.
      }
    }
  }

  /** Also those that other runs left behind. Reading an index takes time, so that needs a sign that it may have any. */
  async #liftMarks(held: HeldRecord[]): Promise<Warning[]> {
    const { id, stateDir } = this.#run;
    const mayHaveOthers =
      this.#vetter || this.#markers.some(({ earlier }) => earlier.length > 0) || hasOlderCopies(stateDir);
    const all = [...indexesAbove(held.map(({ path }) => path)), ...(mayHaveOthers ? this.#writableCheckouts() : [])];
    const warnings: Warning[] = [];
    for (const checkout of new Map(all.map((each) => [each.index, each])).values()) {
      try {
        await waitingForLock(() => liftMarks(stateDir, checkout, { endingRun: id }));
      } catch (error) {
        const effect = "so git does not see the files whose changes are held";
        const remedy = "The next run here lifts the marks, and so does `runcage accept`.";
        const message = `${checkout.index} still has assume-unchanged marks, ${effect}. ${messageOf(error)} ${remedy}`;
        warnings.push({ code: "INDEX_MARKS_LEFT", message });
      }
    }
    return warnings;
  }

  #heldHere(): HeldRecord[] {
    const { workspace, stateDir, baseline } = this.#run;
    try {
      return readHeld(stateDir).filter(({ path }) => isWithinAny(path, [workspace, ...baseline.site.trees]));
    } catch (error) {
      this.#planned.warn("STATE_DAMAGED", `The held changes cannot be read: ${messageOf(error)}. Check stateDir.`);
      return [];
    }
  }

  #writableCheckouts(): CheckoutIndex[] {
    const { workspace, baseline } = this.#run;
    const known = [...baseline.git.values()].flatMap(({ checkout, directory }) =>
      checkout && isWithinAny(checkout, baseline.site.trees) ? { root: checkout, index: `${directory}/index` } : [],
    );
    const isNew = this.#markers.some(({ directories }) => directories.length === 0);
    return isNew ? [...known, { root: workspace, index: `${workspace}/.git/index` }] : known;
  }
}
