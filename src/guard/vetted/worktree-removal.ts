// `git worktree remove` deletes a checkout file by file, and stops at the first that it cannot. It then deletes the
// worktree's git directory all the same. So no removal may fail: what is protected goes, and a secret is passed over.
import { existsSync, rmSync } from "node:fs";
import { fsPath, isWithin } from "../../core/base/names.js";
import { listSome } from "../../core/base/lists.js";
import { isBelow } from "../../core/base/paths.js";
import type { Warning } from "../../core/contract/errors.js";
import { inDirectoryOf } from "../../core/fs/pinned.js";
import { readIndexEntries } from "../../core/git/index-file.js";
import type { ProtectedChange, Reply } from "../../core/helper/questions.js";
import type { GitBefore, StartedRun } from "../baseline/baseline.js";
import { hasContentOf } from "../files/index.js";
import { installProtected, isSame, readVersion, removeIfEmpty, statsAt, type Version } from "../files/versions.js";
import { keepVersion } from "../stored/copies.js";
import { isGitDoing } from "./askers.js";
import { noteInstalled } from "./holder.js";
import { isVettedHole } from "./rules.js";

type Worktree = GitBefore & { checkout: string };

const DONE: Reply = { allowed: true };
const KEPT: Reply = { allowed: true, text: "unchanged" };
const MOST_NAMED = 10;

export class WorktreeRemoval {
  readonly #worktrees: Worktree[];
  readonly #left = new Set<string>();
  readonly #copies: string[] = [];

  constructor(private readonly run: StartedRun) {
    const { git, site } = run.baseline;
    const isLinked = (each: GitBefore): each is Worktree => each.directory !== each.common && !!each.checkout;
    // A tree's own `.git` says what later runs there may write.
    // probe own-worktree-stays: true
    const isNoTree = ({ checkout }: Worktree): boolean => !site.holdsTree(checkout);
    this.#worktrees = [...git.values()].filter(isLinked).filter(isNoTree);
  }

  /** Undefined if the change is no part of removing or pruning a worktree. */
  answer({ operation, path }: ProtectedChange, thread: number): Reply | undefined {
    if (operation !== "unlink" && operation !== "rmdir" && operation !== "unlink-secret") return undefined;
    const isListOfWorktrees = this.#worktrees.some(({ common }) => path === `${common}/worktrees`);
    if (isListOfWorktrees && operation === "rmdir" && isGitDoing(thread)) return removeIfEmpty(path) ? DONE : undefined;
    const worktree = this.#worktrees.find((each) => this.#isBeingRemoved(each, path, thread));
    if (!worktree) return undefined;
    if (operation === "rmdir") return this.#isVetted(path) && removeIfEmpty(path) ? DONE : KEPT;
    if (operation === "unlink-secret" || !this.#isVetted(path)) {
      this.#left.add(path);
      return KEPT;
    }
    this.#remove(path, worktree);
    return DONE;
  }

  warnings(): Warning[] {
    const warnings: Warning[] = [];
    if (this.#left.size > 0) {
      const named = listSome([...this.#left], MOST_NAMED, ", ");
      const message = `A worktree was removed but for what no run may remove: ${named}. git may no longer ignore that, so remove it outside the cage.`;
      warnings.push({ code: "CHANGE_REFUSED", message });
    }
    return [...warnings, ...this.#copies.map((message) => ({ code: "PROTECTED_FILE_REPLACED", message }))];
  }

  #isBeingRemoved({ checkout, directory }: Worktree, path: string, thread: number): boolean {
    if (isWithin(path, checkout)) return isGitDoing(thread, "worktree", "remove");
    const dotGit = `${checkout}/.git`;
    // probe live-worktree-keeps-pointers: true
    const isAbandoned = !existsSync(fsPath(dotGit)) || this.#left.has(dotGit);
    return isWithin(path, directory) && isGitDoing(thread) && isAbandoned;
  }

  #isInMainCheckout({ checkout, common }: Worktree, path: string, real: Version): boolean {
    const main = this.run.baseline.git.get(common)?.checkout;
    const twin = `${main}${path.slice(checkout.length)}`;
    return main !== undefined && statsAt(twin)?.isFile() === true && isSame(real, readVersion(twin));
  }

  #isVetted(path: string): boolean {
    return this.run.baseline.holes.allAround(path).every(isVettedHole);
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
