// git changes a file by removing it, creating it and closing it, and ends by renaming a new index into place. None of
// that touches a protected file: it changes in one step, once the new content is known to be the user's own.
import { existsSync, type BigIntStats } from "node:fs";
import type { Warning } from "../../core/contract/errors.js";
import { checkoutAround, type Checkout } from "./checkouts.js";
import { isBeingWritten, type Draft, type Drafts } from "./drafts.js";
import { FILE_LIMIT, inDirectoryOf, isSame, readVersion, Refused, type Version } from "./files.js";
import type { Holder } from "./held/holder.js";
import { checkStaged, droppedFrom, markIndex, type Outcome } from "./index-marks.js";
import { installProtected } from "./install.js";
import { noteInstalled } from "./journal.js";
import type { VettedRun } from "./run.js";
import { isInHistory, keepVersion, wasKept, withoutCarriageReturns } from "./users-versions.js";

/** A removal, until it has a draft. */
interface Pending {
  checkout: Checkout;
  thread: number;
  /** What the name had when git began. */
  real: Version | undefined;
  stats?: BigIntStats | undefined;
  /** The user's history does not have that. */
  needsCopy: boolean;
  draft?: Draft;
  executable?: boolean;
}

export class TrackedWrites {
  readonly #pending = new Map<string, Pending>();
  readonly #outcomes = new Map<string, Outcome>();
  readonly #copies = new Map<string, { version: Version; copy: string }>();

  constructor(
    private readonly run: VettedRun,
    private readonly parts: { checkouts: Checkout[]; drafts: Drafts; holder: Holder },
    private readonly onRefused: (path: string, error: unknown) => void,
  ) {}

  async remove(path: string, thread: number): Promise<boolean> {
    await this.#finish(path);
    const checkout = checkoutAround(this.parts.checkouts, path);
    // Before the content, so that an edit in between shows in them.
    const stats = inDirectoryOf(path, (directory, name) => directory.stat(name));
    const real = checkout && readVersion(path);
    if (!checkout || !real) return false;
    const stored = withoutCarriageReturns(real) ?? real;
    const isKnown = (await isInHistory(checkout, path, real)) || (await isInHistory(checkout, path, stored));
    // Without a history nothing is ever installed, so nothing can be lost.
    if (
      !isKnown &&
      checkout.history &&
      !(await checkout.history.isStored(path.slice(checkout.root.length + 1), stored))
    ) {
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
    const start = removed ?? { checkout, real: undefined, needsCopy: false };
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

  /** `lock` is about to become `index`. */
  async endCheckout(lock: string, index: string): Promise<void> {
    const checkout = this.parts.checkouts.find((each) => each.index === index);
    if (!checkout || lock !== `${index}.lock`) return;
    for (const [path, pending] of [...this.#pending]) if (pending.checkout === checkout) await this.#finish(path);
    const own = this.#outcomesIn(checkout);
    if (own.size === 0) return;
    markIndex(lock, index, own);
    const dropped = droppedFrom(index, lock);
    for (const [name, { isHeld, real }] of own) {
      // git finds nothing to remove when it leaves a branch whose new file is held.
      const isLeft = isHeld && !real && dropped.has(name);
      if (isLeft) this.parts.holder.dropTracked(`${checkout.root}/${name}`);
      if (isLeft || !isHeld) this.#outcomes.delete(`${checkout.root}/${name}`);
    }
  }

  /** git is about to commit. With `-a`, what it commits is in the lock file of `index`. */
  checkCommit(index: string): void {
    const checkout = this.parts.checkouts.find((each) => each.index === index);
    if (checkout) checkStaged(`${index}.lock`, index, this.#outcomesIn(checkout));
  }

  warnings(): Warning[] {
    return [...this.#copies].map(([path, { copy }]) => ({
      code: "PROTECTED_FILE_REPLACED",
      message: `git replaced a version of ${path} that only a stash or a run's commit has. A copy is kept as ${copy}.`,
    }));
  }

  /** By the names in its index. */
  #outcomesIn(checkout: Checkout): Map<string, Outcome> {
    const own = [...this.#outcomes].filter(([path]) => checkoutAround(this.parts.checkouts, path) === checkout);
    return new Map(own.map(([path, outcome]) => [path.slice(checkout.root.length + 1), outcome]));
  }

  async #finish(path: string): Promise<void> {
    const pending = this.#pending.get(path);
    if (!pending) return;
    this.#pending.delete(path);
    const { draft, executable = false, real, stats } = pending;
    // Whatever goes wrong from here on, git must not take the old content for a change.
    this.#outcomes.set(path, { real, stats, isHeld: true });
    try {
      await this.#installOrHold(
        path,
        pending,
        draft && { content: this.parts.drafts.take(draft, FILE_LIMIT), executable },
      );
    } catch (error) {
      this.onRefused(path, error);
    }
  }

  async #installOrHold(path: string, pending: Pending, wanted: Version | undefined): Promise<void> {
    const { checkout, real, needsCopy } = pending;
    if (!isSame(real, wanted) && !(await this.#isUsers(path, pending, wanted))) {
      return this.parts.holder.hold(path, real, wanted, {
        index: checkout.index,
        name: path.slice(checkout.root.length + 1),
      });
    }
    if (real && needsCopy)
      this.#copies.set(path, { version: real, copy: keepVersion(this.run.baseline.site.stateDir, path, real) });
    const stats = installProtected(path, wanted, real);
    noteInstalled(this.run, path, real, wanted);
    if (isSame(this.#copies.get(path)?.version, wanted)) this.#copies.delete(path);
    this.#outcomes.set(path, { real: wanted, stats, isHeld: false });
    this.parts.holder.dropTracked(path);
  }

  async #isUsers(path: string, { checkout, real, needsCopy }: Pending, wanted: Version | undefined): Promise<boolean> {
    // Under a reserved name it would be closed for the rest of the run, and git could not remove it again.
    if (!checkout.history || !this.run.baseline.holes.around(path)) return false;
    const { stateDir } = this.run.baseline.site;
    // Every history lacks a file that the user never committed, and a run can commit it in order to remove it.
    if (!wanted && needsCopy && !wasKept(stateDir, path, real)) return false;
    if (wasKept(stateDir, path, wanted) || (await isInHistory(checkout, path, wanted))) return true;
    // Line ends can change what a script does, so they count unless the user's own checkout has CRLF there.
    const stored = withoutCarriageReturns(real) && withoutCarriageReturns(wanted);
    return stored !== undefined && isInHistory(checkout, path, stored);
  }
}
