// Answers the broker's questions about changes to protected paths. A question is the run's word, and proves nothing.
import { messageOf } from "../../core/base/errors.js";
import { parentOf } from "../../core/base/paths.js";
import type { Warning } from "../../core/contract/errors.js";
import type { ProtectedChange, Reply } from "../../core/helper/questions.js";
import type { StartedRun } from "../baseline/baseline.js";
import { installProtected, MIB, Refused, removeIfEmpty } from "../files/versions.js";
import type { Marker } from "../history/markers.js";
import { isGit } from "./askers.js";
import { checkoutHolding, checkoutsOf, type Checkout } from "./checkouts.js";
import { ConfigWrites } from "./config-writes.js";
import { Drafts, isBeingWritten, type Draft } from "./drafts.js";
import { Holder, noteInstalled } from "./holder.js";
import { KeptInodes } from "./kept-inodes.js";
import { ProgramWrites } from "./program-writes.js";
import { isVettedHole } from "./rules.js";
import { TrackedWrites } from "./tracked-writes.js";
import { WorktreeRemoval } from "./worktree-removal.js";

const MOST_CAUSES = 20;
const NO: Reply = { allowed: false };

export class Vetter {
  readonly #checkouts: Checkout[];
  readonly #drafts: Drafts;
  readonly #config: ConfigWrites;
  readonly #tracked: TrackedWrites;
  readonly #programs: ProgramWrites;
  readonly #worktrees: WorktreeRemoval;
  readonly #inodes = new KeptInodes();
  readonly #samples = new Map<string, Draft>();
  /** Removed at the end if they are empty. Until then each keeps its Landlock rule, without which no hook in it runs. */
  readonly #directories = new Set<string>();
  readonly #refusals = new Set<string>();

  /** `onCause` gets the reason for each refusal that has one of its own. */
  constructor(
    private readonly run: StartedRun,
    markers: Marker[],
    private readonly onCause: (path: string, cause: string) => void,
  ) {
    this.#checkouts = checkoutsOf(run, markers);
    this.#drafts = new Drafts(run.privateDirectory);
    this.#config = new ConfigWrites(run, markers, this.#drafts);
    const parts = { checkouts: this.#checkouts, drafts: this.#drafts, holder: new Holder(run) };
    this.#tracked = new TrackedWrites(run, parts, (path, error) => this.#refuse(path, error));
    this.#programs = new ProgramWrites(run, parts, (path, error) => this.#refuse(path, error));
    this.#worktrees = new WorktreeRemoval(run);
  }

  async answer(change: ProtectedChange, thread: number): Promise<Reply> {
    const { operation, path, source } = change;
    const isAboutIndex = operation === "index" || operation === "message";
    try {
      if (operation === "message") this.#tracked.checkCommit(`${parentOf(path)}/index`);
      if (operation === "index") await this.#tracked.endCheckout(source, path, thread);
      if (operation === "reserved") return this.#holdReserved(change, thread);
      if (operation === "git-directory") return { allowed: this.#config.allowsDirectory(path) };
      if (isAboutIndex) return NO;
      if (operation === "unlink" || operation === "rmdir") this.#inodes.keep(path);
      const early =
        operation === "replace" ? this.#programs.answerIfUnchanged(change) : this.#worktrees.answer(change, thread);
      if (early) return early;
      if (!this.#isVetted(change)) return NO;
      if (this.#isByProgram(change, thread)) return this.#programs.answer(change, thread);
      const result = await this.#perform(change, thread);
      return typeof result === "string" ? { allowed: true, text: result } : { allowed: result === true };
    } catch (error) {
      this.#refuse(path, error);
      return isAboutIndex && error instanceof Refused ? { allowed: false, text: "held" } : NO;
    }
  }

  answerWorktreeRemoval(path: string): Reply {
    return this.#worktrees.mayBegin(path) ? { allowed: true } : { allowed: false, text: "refused" };
  }

  /** Finishes the changes that the run is done with, and without an `asker` all. True if more are under way. */
  async settle(asker?: number): Promise<boolean> {
    for (const [path, draft] of this.#samples) {
      if (asker && isBeingWritten(draft, asker)) continue;
      this.#samples.delete(path);
      try {
        const sample = { content: this.#drafts.take(draft, MIB), executable: true };
        installProtected(path, sample, undefined);
        noteInstalled(this.run, path, undefined, sample);
      } catch (error) {
        this.#refuse(path, error);
      }
    }
    const isRewriting = this.#programs.rewrites.settle(asker);
    return (await this.#tracked.settle(asker)) || isRewriting || this.#samples.size > 0;
  }

  /** Call after the run's last process has ended. Gives what the person has to be told. */
  async finish(): Promise<Warning[]> {
    await this.settle();
    this.#inodes.release();
    for (const path of [...this.#directories].sort().reverse()) removeIfEmpty(path);
    const refusals = [...this.#refusals].map((message) => ({ code: "CHANGE_REFUSED", message }));
    return [...this.#config.warnings(), ...this.#tracked.warnings(), ...this.#worktrees.warnings(), ...refusals];
  }

  #isVetted({ operation, path }: ProtectedChange): boolean {
    const { holes } = this.run.baseline;
    const all = [...holes.allAround(path), ...(operation === "rmdir" ? holes.allBeneath(path) : [])];
    // A config keeps its tokens when it is changed. No other file with one can be changed.
    const inTheWay = this.#config.isConfig(path) ? all.filter(({ rule }) => rule !== "secret-content") : all;
    return inTheWay.length > 0 && inTheWay.every(isVettedHole);
  }

  /** git never writes a file in place. Its libraries change a config as it does, whatever the program is called. */
  #isByProgram({ operation, path }: ProtectedChange, thread: number): boolean {
    // A draft begins with the file's content.
    if (this.run.baseline.holes.isClosed(path)) return false;
    if (operation === "replace" || operation === "write" || operation === "truncate") return true;
    return !isGit(thread) && !this.#config.isConfig(path.replace(/\.lock$/, ""));
  }

  /** Gives a draft's path for `create`, and otherwise whether the caller is to take it as done. */
  async #perform(
    { operation, path, source, mode }: ProtectedChange,
    thread: number,
  ): Promise<string | boolean | undefined> {
    const config = this.#config;
    const locked = path.replace(/\.lock$/, "");
    if (locked !== path && config.isConfig(locked) && this.#isVetted({ operation, path: locked, source, mode })) {
      if (operation === "create") return config.lock(locked, thread);
      return operation === "unlink" ? config.unlock(locked) : operation === "chmod" && config.isLocked(locked);
    }
    if (config.isConfig(path)) {
      if (operation === "commit") return source === `${path}.lock` && config.commit(path);
      return operation === "chmod" && config.probeMode(path, mode, thread);
    }
    if (!isGit(thread)) return false;
    if (operation === "create" && config.isSampleHook(path)) {
      const draft = this.#drafts.open(thread);
      this.#samples.set(path, draft);
      return draft.file;
    }
    if (operation === "mkdir" && config.isNewHooksDirectory(path)) return true;
    if (!this.#isInCheckout(path)) return false;
    if (operation === "create") return this.#tracked.create(path, thread, mode);
    if (operation === "unlink") return this.#tracked.remove(path, thread);
    if (operation !== "mkdir" && operation !== "rmdir") return false;
    this.#directories.add(path);
    return true;
  }

  #isInCheckout(path: string): boolean {
    return checkoutHolding(this.#checkouts, this.run.baseline.holes, path) !== undefined;
  }

  /** git goes on without a file that it cannot make, and the next `commit -a` would remove it from the branch. */
  #holdReserved({ path, mode }: ProtectedChange, thread: number): Reply {
    if (!isGit(thread) || this.run.baseline.holes.around(path) || !this.#isInCheckout(path)) return NO;
    const draft = this.#tracked.create(path, thread, mode);
    return draft ? { allowed: true, text: draft } : NO;
  }

  /** git often goes on after such an error and ends with status 0, so the person is told as well. */
  #refuse(path: string, error: unknown): void {
    const cause = error instanceof Refused ? error.message : `It could not be changed: ${messageOf(error)}`;
    this.onCause(path, cause);
    if (this.#refusals.size < MOST_CAUSES) this.#refusals.add(`${path} was not changed. ${cause}`);
  }
}
