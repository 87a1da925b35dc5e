// Answers the broker's questions about changes to protected paths. A question is the run's word, and proves nothing.
import { messageOf } from "../../core/base/errors.js";
import { nameOf, parentOf } from "../../core/base/paths.js";
import type { Warning } from "../../core/contract/errors.js";
import type { ProtectedChange, Reply } from "../../core/helper/questions.js";
import type { StartedRun } from "../baseline/baseline.js";
import { readIndex } from "../files/index.js";
import { installProtected, isSame, MIB, readVersion, Refused, removeIfEmpty } from "../files/versions.js";
import type { Marker } from "../history/markers.js";
import { checkoutAround, checkoutsOf, type Checkout } from "./checkouts.js";
import { ConfigWrites } from "./config-writes.js";
import { Drafts, isBeingWritten, isGit, type Draft } from "./drafts.js";
import { HELD_BYTES, Holder, noteInstalled } from "./holder.js";
import { TrackedWrites } from "./tracked-writes.js";

/** The rules that `protectStartup` makes. Under any other, such as the user's own `protect`, nothing is vetted. */
const VETTED_RULES = ["git-config", "git-hooks", "git-program", "startup-file"];
const MOST_CAUSES = 20;
const NO: Reply = { allowed: false };

export class Vetter {
  readonly #checkouts: Checkout[];
  readonly #drafts: Drafts;
  readonly #holder: Holder;
  readonly #config: ConfigWrites;
  readonly #tracked: TrackedWrites;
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
    this.#holder = new Holder(run);
    this.#config = new ConfigWrites(run, markers, this.#drafts);
    const parts = { checkouts: this.#checkouts, drafts: this.#drafts, holder: this.#holder };
    this.#tracked = new TrackedWrites(run, parts, (path, error) => this.#refuse(path, error));
  }

  async answer(change: ProtectedChange, thread: number): Promise<Reply> {
    const { operation, path, source } = change;
    const isAboutIndex = operation === "index" || operation === "message";
    try {
      if (operation === "message") this.#tracked.checkCommit(`${parentOf(path)}/index`);
      if (operation === "index") await this.#tracked.endCheckout(source, path, thread);
      if (operation === "reserved") return this.#holdReserved(change, thread);
      if (isAboutIndex || !this.#isVetted(change)) return NO;
      if (operation === "replace") return this.#holdReplacement(path, source);
      const result = await this.#perform(change, thread);
      return typeof result === "string" ? { allowed: true, text: result } : { allowed: result === true };
    } catch (error) {
      this.#refuse(path, error);
      return isAboutIndex && error instanceof Refused ? { allowed: false, text: "held" } : NO;
    }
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
    return (await this.#tracked.settle(asker)) || this.#samples.size > 0;
  }

  /** Call after the run's last process has ended. Gives what the person has to be told. */
  async finish(): Promise<Warning[]> {
    await this.settle();
    for (const path of [...this.#directories].sort().reverse()) removeIfEmpty(path);
    const refusals = [...this.#refusals].map((message) => ({ code: "CHANGE_REFUSED", message }));
    return [...this.#config.warnings(), ...this.#tracked.warnings(), ...refusals];
  }

  #isVetted({ operation, path }: ProtectedChange): boolean {
    const { holes } = this.run.baseline;
    const all = [...holes.allAround(path), ...(operation === "rmdir" ? holes.allBeneath(path) : [])];
    // A config keeps its tokens when it is changed. No other file with one can be changed.
    const inTheWay = this.#config.isConfig(path) ? all.filter(({ rule }) => rule !== "secret-content") : all;
    // probe protect-setting-is-not-vetted: true
    const isByDefault = inTheWay.every(({ rule }) => VETTED_RULES.includes(rule));
    return inTheWay.length > 0 && isByDefault && inTheWay.every(({ kind }) => kind === "protected");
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
      return operation === "chmod" && config.probeMode(path, mode);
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

  /** A lock file's name is protected for another file's sake, and must never be given any content. */
  #isInCheckout(path: string): boolean {
    const isLock = path.endsWith(".lock") && this.run.baseline.holes.around(parentOf(path)) === undefined;
    return !isLock && checkoutAround(this.#checkouts, path) !== undefined;
  }

  /** git goes on without a file that it cannot make, and the next `commit -a` would remove it from the branch. */
  #holdReserved({ path, mode }: ProtectedChange, thread: number): Reply {
    if (!isGit(thread) || this.run.baseline.holes.around(path) || !this.#isInCheckout(path)) return NO;
    const draft = this.#tracked.create(path, thread, mode);
    return draft ? { allowed: true, text: draft } : NO;
  }

  /** A program that saves safely writes `NAME.tmp` and renames it. Any other rename fails, as a plain write does. */
  #holdReplacement(path: string, source: string): Reply {
    const isTemporary = parentOf(source) === parentOf(path) && nameOf(source).includes(nameOf(path));
    if (!isTemporary || this.run.baseline.holes.around(source) || !this.#isInCheckout(path)) return NO;
    const real = readVersion(path);
    const wanted = readVersion(source, HELD_BYTES);
    if (!wanted) return NO;
    const differs = !isSame(real, wanted);
    if (differs) this.#holder.hold(path, real, wanted, this.#isInConflict(path) ? "resolution" : "program");
    return { allowed: true, text: differs ? "held" : "" };
  }

  #isInConflict(path: string): boolean {
    const checkout = checkoutAround(this.#checkouts, path);
    // probe held-resolution-stops-add: []
    const entries = (checkout && readIndex(checkout.index)?.entries) ?? [];
    return entries.some((entry) => entry.stage !== 0 && `${checkout?.root}/${entry.name}` === path);
  }

  /** git often goes on after such an error and ends with status 0, so the person is told as well. */
  #refuse(path: string, error: unknown): void {
    const cause = error instanceof Refused ? error.message : `It could not be changed: ${messageOf(error)}`;
    this.onCause(path, cause);
    if (this.#refusals.size < MOST_CAUSES) this.#refusals.add(`${path} was not changed. ${cause}`);
  }
}
