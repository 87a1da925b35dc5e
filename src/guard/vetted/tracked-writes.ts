// git changes a file by removing it, creating it and closing it, and ends by renaming a new index into place. None of
// that touches a protected file: it changes in one step, once the new content is known to be the user's own.
import { existsSync, type BigIntStats } from "node:fs";
import type { Warning } from "../../core/contract/errors.js";
import type { StartedRun } from "../baseline/baseline.js";
import { leavesOut, readIndex, withoutCarriageReturns } from "../files/index.js";
import {
  FILE_LIMIT,
  installProtected,
  isSame,
  readVersion,
  Refused,
  statsAt,
  type Version,
} from "../files/versions.js";
import { examineHeld } from "../held/waiting.js";
import { keepVersion, wasKept } from "../stored/copies.js";
import { isByGit, readHeld } from "../stored/held.js";
import { isAdding } from "./askers.js";
import { checkoutAround, type Checkout } from "./checkouts.js";
import { isBeingWritten, type Draft, type Drafts } from "./drafts.js";
import { noteInstalled, type Holder } from "./holder.js";
import { NextIndex, type Outcome } from "./next-index.js";

/** A removal, until it has a draft. */
interface Pending {
  checkout: Checkout;
  thread: number;
  /** What the name had when git began. */
  real: Version | undefined;
  stats: BigIntStats | undefined;
  /** The user's history does not have that. */
  needsCopy: boolean;
  draft?: Draft;
  executable?: boolean;
}

export class TrackedWrites {
  readonly #pending = new Map<string, Pending>();
  /** Of the changes that were installed or refused. Those that are held are in stateDir, with those of other runs. */
  readonly #outcomes = new Map<string, Outcome>();
  readonly #copies = new Map<string, { version: Version; copy: string }>();

  constructor(
    private readonly run: StartedRun,
    private readonly parts: { checkouts: Checkout[]; drafts: Drafts; holder: Holder },
    private readonly onRefused: (path: string, error: unknown) => void,
  ) {}

  async remove(path: string, thread: number): Promise<boolean> {
    await this.#finish(path);
    const checkout = checkoutAround(this.parts.checkouts, path);
    // Before the content, so that an edit in between shows in them.
    const stats = statsAt(path);
    const real = checkout && readVersion(path);
    if (!checkout || !real) return false;
    const { history } = checkout;
    const stored = withoutCarriageReturns(real) ?? real;
    const isKnown = (await history?.has(path, real)) || (stored !== real && (await history?.has(path, stored)));
    // Without a history nothing is ever installed, so nothing can be lost.
    if (history && !isKnown && !(await history.isStored(path, stored))) {
      throw new Refused("It has content that no commit or stash has, which git would lose. Commit or stash it first.");
    }
    this.#pending.set(path, { checkout, thread, real, stats, needsCopy: !isKnown });
    return true;
  }

  /** Gives the draft's path. */
  create(path: string, thread: number, mode: number): string | undefined {
    const checkout = checkoutAround(this.parts.checkouts, path);
    const removed = this.#pending.get(path);
    if (!checkout || removed?.draft || (!removed && readVersion(path))) return undefined;
    const draft = this.parts.drafts.open(thread);
    const start = removed ?? { checkout, real: undefined, stats: undefined, needsCopy: false };
    this.#pending.set(path, { ...start, thread, draft, executable: (mode & 0o100) !== 0 });
    return draft.file;
  }

  /** Finishes what git is done with, and without an `asker` all. True if more is under way. */
  async settle(asker: number | undefined): Promise<boolean> {
    for (const [path, { draft, thread }] of [...this.#pending]) {
      const isUnderWay = asker && (draft ? isBeingWritten(draft, asker) : existsSync(`/proc/${thread}`));
      if (!isUnderWay) await this.#finish(path);
    }
    return this.#pending.size > 0;
  }

  /** `lock` is about to become `index`. Throws `Refused` if that would stage content that is out of date. */
  async endCheckout(lock: string, index: string, thread: number): Promise<void> {
    const checkout = this.parts.checkouts.find((each) => each.index === index);
    if (!checkout || lock !== `${index}.lock`) return;
    for (const [path, pending] of [...this.#pending]) if (pending.checkout === checkout) await this.#finish(path);
    const outcomes = this.#outcomesIn(checkout);
    const next = NextIndex.of(index, outcomes);
    // probe held-conflict-stops-add: remove
    next?.refuseOldContent(isAdding(thread));
    next?.correct();
    for (const [name, { isHeld, real }] of outcomes) {
      // git finds nothing to remove when it leaves a branch whose new file is held.
      const isLeft = isHeld && !real && next?.drops(name);
      if (isLeft) this.parts.holder.dropGitsChange(`${checkout.root}/${name}`);
      if (isLeft || !isHeld) this.#outcomes.delete(`${checkout.root}/${name}`);
    }
  }

  /** git is about to commit. With `-a`, what it commits is in the lock file of `index`. */
  checkCommit(index: string): void {
    const checkout = this.parts.checkouts.find((each) => each.index === index);
    // probe held-conflict-stops-commit: remove
    if (checkout) NextIndex.of(index, this.#outcomesIn(checkout))?.refuseOldContent(true);
  }

  warnings(): Warning[] {
    return [...this.#copies].map(([path, { copy }]) => ({
      code: "PROTECTED_FILE_REPLACED",
      message: `git replaced a version of ${path} that only a stash or a run's commit has. A copy is kept as ${copy}.`,
    }));
  }

  /** By the names in its index. A file that the user has changed since is left out: git is to see that. */
  #outcomesIn(checkout: Checkout): Map<string, Outcome> {
    const isOwn = (path: string): boolean => checkoutAround(this.parts.checkouts, path) === checkout;
    const outcomes = new Map<string, Outcome>();
    const add = (path: string, outcome: Outcome): unknown =>
      outcomes.set(path.slice(checkout.root.length + 1), outcome);
    for (const record of readHeld(this.run.stateDir).filter((each) => isByGit(each) && isOwn(each.path))) {
      const { real, stats, isWaiting } = examineHeld(record);
      if (isWaiting) add(record.path, { real, stats, isHeld: true });
    }
    for (const [path, outcome] of this.#outcomes) {
      if (isOwn(path) && statsAt(path)?.ctimeNs === outcome.stats?.ctimeNs) add(path, outcome);
    }
    return outcomes;
  }

  async #finish(path: string): Promise<void> {
    const pending = this.#pending.get(path);
    if (!pending) return;
    this.#pending.delete(path);
    const { draft, executable = false, real, stats } = pending;
    try {
      if (!draft && isLeftOutBySparseCheckout(path, pending)) return;
      const wanted = draft && { content: this.parts.drafts.take(draft, FILE_LIMIT), executable };
      if (isSame(real, wanted) || (await this.#isUsers(path, pending, wanted)))
        return this.#install(path, pending, wanted);
      this.parts.holder.hold(path, real, wanted, "git");
      this.#outcomes.delete(path);
    } catch (error) {
      // Whatever went wrong, git must not take the old content for a change.
      this.#outcomes.set(path, { real, stats, isHeld: true });
      this.onRefused(path, error);
    }
  }

  #install(path: string, { real, needsCopy }: Pending, wanted: Version | undefined): void {
    if (real && needsCopy) this.#copies.set(path, { version: real, copy: keepVersion(this.run.stateDir, path, real) });
    installProtected(path, wanted, real);
    this.#outcomes.set(path, { real: wanted, stats: statsAt(path), isHeld: false });
    noteInstalled(this.run, path, real, wanted);
    if (isSame(this.#copies.get(path)?.version, wanted)) this.#copies.delete(path);
    this.parts.holder.dropGitsChange(path);
  }

  async #isUsers(path: string, { checkout, real, needsCopy }: Pending, wanted: Version | undefined): Promise<boolean> {
    const { history } = checkout;
    const { stateDir, baseline } = this.run;
    if (!history) return false;
    // Under a reserved name it would be closed for the rest of the run, and git could not remove it again.
    // probe reserved-names-are-only-held: remove
    if (!baseline.holes.around(path)) return false;
    // Every history lacks a file that the user never committed, and a run can commit it in order to remove it.
    // probe uncommitted-files-are-not-removed: remove
    if (!wanted && needsCopy && !wasKept(stateDir, path, real)) return false;
    if (wasKept(stateDir, path, wanted) || (await history.has(path, wanted))) return true;
    // Line ends can change what a script does, so they count unless the user's own checkout has CRLF there.
    const stored = withoutCarriageReturns(real) && withoutCarriageReturns(wanted);
    return stored !== undefined && history.has(path, stored);
  }
}

/** Such a file may be a guard of the user's, so it stays. git does not mind that. */
function isLeftOutBySparseCheckout(path: string, { checkout, real }: Pending): boolean {
  const index = readIndex(`${checkout.index}.lock`) ?? readIndex(checkout.index);
  return leavesOut(index, path.slice(checkout.root.length + 1), real);
}
