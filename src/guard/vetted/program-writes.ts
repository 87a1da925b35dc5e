// What programs other than git do to a protected file. That changes nothing, is held, or is refused.
import { nameOf, parentOf } from "../../core/base/paths.js";
import type { ProtectedChange, Reply } from "../../core/helper/questions.js";
import type { StartedRun } from "../baseline/baseline.js";
import { readIndex } from "../files/index.js";
import { installProtected, isSame, readVersion, Refused, statsAt, type Version } from "../files/versions.js";
import { mayWriteAgain } from "./askers.js";
import { checkoutAround, checkoutHolding, type Checkout } from "./checkouts.js";
import type { Drafts } from "./drafts.js";
import { HELD_BYTES, noteInstalled, type Holder } from "./holder.js";
import { Rewrites } from "./rewrites.js";

const NO: Reply = { allowed: false };
const UNCHANGED: Reply = { allowed: true, text: "unchanged" };

export class ProgramWrites {
  readonly rewrites: Rewrites;

  constructor(
    private readonly run: StartedRun,
    private readonly parts: { checkouts: Checkout[]; drafts: Drafts; holder: Holder },
    onRefused: (path: string, error: unknown) => void,
  ) {
    this.rewrites = new Rewrites(parts.drafts, {
      onChange: (path, real, wanted) => this.#hold(path, real, wanted),
      onModel(path, model) {
        installProtected(path, model, undefined);
        noteInstalled(run, path, undefined, model);
      },
      onRefused,
    });
  }

  answer({ operation, path, source }: ProtectedChange, thread: number): Reply {
    const { rewrites } = this;
    const isHook = this.#isHook(path);
    if (operation === "replace") return this.#holdReplacement(path, source);
    if (operation === "mkdir") return { allowed: this.#isDirectoryInMainCheckout(path) };
    if (operation === "unlink") return mayWriteAgain(thread, { isHook }) && rewrites.remove(path) ? UNCHANGED : NO;
    const opens =
      operation === "write" || operation === "truncate" || (operation === "create" && rewrites.isRemoved(path));
    if (!opens) return NO;
    const draft = rewrites.open(path, thread, { truncates: operation !== "write" }) ?? this.#openMissing(path, thread);
    return draft ? { allowed: true, text: draft } : NO;
  }

  /** A rename that would change nothing succeeds under every rule that lets the run read the file. */
  answerIfUnchanged({ path, source }: ProtectedChange): Reply | undefined {
    const { holes } = this.run.baseline;
    if (holes.around(path)?.kind !== "protected" || holes.around(source)) return undefined;
    const [target, moved] = [statsAt(path), statsAt(source)];
    if (!target?.isFile() || target.size !== moved?.size) return undefined;
    // probe same-bytes-only: false
    if (!isSame(readVersion(path), readVersion(source))) return undefined;
    this.rewrites.forget(path);
    return UNCHANGED;
  }

  /** A program that saves safely writes `NAME.tmp` and renames it. Any other rename fails. */
  #holdReplacement(path: string, source: string): Reply {
    const isTemporary = parentOf(source) === parentOf(path) && nameOf(source).includes(nameOf(path));
    const { holes } = this.run.baseline;
    if (!isTemporary || holes.around(source) || !checkoutHolding(this.parts.checkouts, holes, path)) return NO;
    const wanted = readVersion(source, HELD_BYTES);
    if (!wanted) return NO;
    this.#hold(path, readVersion(path), wanted);
    this.rewrites.forget(path);
    return { allowed: true, text: "held" };
  }

  #hold(path: string, real: Version | undefined, wanted: Version | undefined): void {
    const checkout = checkoutHolding(this.parts.checkouts, this.run.baseline.holes, path);
    if (!checkout) {
      const what = wanted ? "wrote other content to it" : "removed it";
      throw new Refused(`A program ${what} and saw no error, but the file is as it was. Change it outside the cage.`);
    }
    this.parts.holder.hold(path, real, wanted, isInConflict(checkout, path) ? "resolution" : "program");
  }

  /** husky makes hooks that git ignores, so a new worktree lacks them. The user's git runs those of the main checkout already. */
  #openMissing(path: string, thread: number): string | undefined {
    const twin = this.#inMainCheckout(path);
    const model = twin === undefined ? undefined : readVersion(twin, HELD_BYTES);
    return model && this.rewrites.openLike(path, thread, model);
  }

  #isDirectoryInMainCheckout(path: string): boolean {
    const twin = this.#inMainCheckout(path);
    return twin !== undefined && statsAt(twin)?.isDirectory() === true;
  }

  /** The same hook, or directory of hooks, in the main checkout of a linked worktree. */
  #inMainCheckout(path: string): string | undefined {
    const checkout = checkoutAround(this.parts.checkouts, path);
    return checkout?.main && this.#isHook(path) ? checkout.main + path.slice(checkout.root.length) : undefined;
  }

  #isHook(path: string): boolean {
    return this.run.baseline.holes.allAround(path).some(({ rule }) => rule === "git-hooks");
  }
}

function isInConflict({ root, index }: Checkout, path: string): boolean {
  // probe held-resolution-stops-add: []
  const entries = readIndex(index)?.entries ?? [];
  return entries.some((entry) => entry.stage !== 0 && `${root}/${entry.name}` === path);
}
