// `git worktree remove` deletes a checkout file by file, and stops at the first that it cannot. It then deletes the
// worktree's git directory all the same. So either its first step is refused, or the protected files go too.
import { existsSync, rmSync } from "node:fs";
import { fsPath, isWithin } from "../../core/base/names.js";
import { isBelow, isWithinAny } from "../../core/base/paths.js";
import type { Warning } from "../../core/contract/errors.js";
import { inDirectoryOf } from "../../core/fs/pinned.js";
import { readIndexEntries } from "../../core/git/index-file.js";
import type { ProtectedChange, Reply } from "../../core/helper/questions.js";
import type { GitBefore, StartedRun } from "../baseline/baseline.js";
import { hasContentOf } from "../files/index.js";
import { installProtected, isSame, readVersion, removeIfEmpty, statsAt, type Version } from "../files/versions.js";
import { keepVersion } from "../stored/copies.js";
import { isGit, isGitDoing } from "./askers.js";
import { noteInstalled } from "./holder.js";
import { isVettedHole } from "./rules.js";

type Worktree = GitBefore & { checkout: string };

const MOST_NAMED = 10;

export class WorktreeRemoval {
  readonly #worktrees: Worktree[];
  readonly #refusals = new Set<string>();
  readonly #copies: string[] = [];

  constructor(private readonly run: StartedRun) {
    const isLinked = (each: GitBefore): each is Worktree => each.directory !== each.common && !!each.checkout;
    this.#worktrees = [...run.baseline.git.values()].filter(isLinked);
  }

  /** Whether `git worktree remove`, which is about to remove this path, can go through to its end. */
  mayBegin(path: string): boolean {
    const worktree = this.#around(path);
    const cause = worktree && this.#obstacleIn(worktree);
    if (cause)
      this.#refusals.add(
        `The worktree ${worktree.checkout} was not removed, since ${cause}. Remove it outside the cage.`,
      );
    return !cause;
  }

  /** Undefined if the change is no part of removing or pruning a worktree. */
  answer({ operation, path }: ProtectedChange, thread: number): Reply | undefined {
    if ((operation !== "unlink" && operation !== "rmdir") || !isGit(thread)) return undefined;
    if (!this.run.baseline.holes.allAround(path).every(isVettedHole)) return undefined;
    const isListOfWorktrees = this.#worktrees.some(({ common }) => path === `${common}/worktrees`);
    const worktree = this.#around(path);
    if (!isListOfWorktrees && !(worktree && this.#isBeingRemoved(worktree, path, thread))) return undefined;
    if (operation === "rmdir") return removeIfEmpty(path) ? { allowed: true } : undefined;
    if (worktree) this.#remove(path, worktree);
    return { allowed: worktree !== undefined };
  }

  warnings(): Warning[] {
    return [
      ...[...this.#refusals].map((message) => ({ code: "CHANGE_REFUSED", message })),
      ...this.#copies.map((message) => ({ code: "PROTECTED_FILE_REPLACED", message })),
    ];
  }

  /** One worktree may lie in another. */
  #around(path: string): Worktree | undefined {
    const byDirectory = this.#worktrees.find(({ directory }) => isWithin(path, directory));
    const byCheckout = this.#worktrees.filter(({ checkout }) => isWithin(path, checkout));
    return byDirectory ?? byCheckout.sort((one, other) => other.checkout.length - one.checkout.length)[0];
  }

  #obstacleIn({ checkout }: Worktree): string | undefined {
    const { site, holes } = this.run.baseline;
    if (!existsSync(fsPath(checkout))) return undefined;
    // A tree's own `.git` and start-up files say what later runs there may do.
    // probe own-worktree-stays: false
    if (site.holdsTree(checkout)) return "the run works in it";
    if (!isWithinAny(checkout, site.trees)) return "the run may not write it";
    const fixed = holes.allBeneath(checkout).find((hole) => !isVettedHole(hole) && statsAt(hole.path));
    return fixed && `no run may remove ${fixed.path}`;
  }

  #isBeingRemoved(worktree: Worktree, path: string, thread: number): boolean {
    if (!isWithin(path, worktree.directory))
      return isGitDoing(thread, "worktree", "remove") && !this.#obstacleIn(worktree);
    // probe live-worktree-keeps-pointers: true
    const isAbandoned = !existsSync(fsPath(`${worktree.checkout}/.git`));
    return isAbandoned;
  }

  #isInMainCheckout({ checkout, common }: Worktree, path: string, real: Version): boolean {
    const main = this.run.baseline.git.get(common)?.checkout;
    const twin = `${main}${path.slice(checkout.length)}`;
    return main !== undefined && statsAt(twin)?.isFile() === true && isSame(real, readVersion(twin));
  }

  #remove(path: string, worktree: Worktree): void {
    if (statsAt(path)?.isSymbolicLink()) return inDirectoryOf(path, (directory, name) => rmSync(directory.at(name)));
    const real = readVersion(path);
    if (!real) return;
    if (isOwnContent(worktree, path, real) && !this.#isInMainCheckout(worktree, path, real)) {
      const copy = keepVersion(this.run.stateDir, path, real);
      if (this.#copies.length < MOST_NAMED) this.#copies.push(`git removed ${path}. A copy is kept as ${copy}.`);
    }
    installProtected(path, undefined, real);
    noteInstalled(this.run, path, real, undefined);
  }
}

/** Whether the file is neither one of git's pointers nor as git checked it out. */
function isOwnContent({ checkout, contents }: Worktree, path: string, real: Version): boolean {
  if (!isBelow(path, checkout) || path === `${checkout}/.git`) return false;
  const entries = readIndexEntries(contents.get("index") ?? Buffer.alloc(0), (name) => contents.get(name)) ?? [];
  const entry = entries.find(({ name }) => `${checkout}/${name}` === path);
  return !entry || !hasContentOf(entry, real);
}
