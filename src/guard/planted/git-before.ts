import { from, isWithinAny, nameOf, parentOf } from "../../core/base/paths.js";
import type { Disk } from "../../core/policy/disk.js";
import { readGitConfig } from "../../core/policy/git/config.js";
import { readBaseCommit } from "../../core/policy/git/head.js";
import { readPointer } from "../../core/policy/git/pointers.js";
import type { Repository } from "../../core/policy/git/repositories.js";
import { contentOf, readGitState, type GitState } from "./git-state.js";

/** A git directory as the run found it. */
export interface GitBefore extends GitState {
  /** The directory with its objects and branches: itself, unless it is a linked worktree's. */
  common: string;
  checkout: string | undefined;
  /** The commit that the checkout was on. */
  head: string | null;
  /** The files that have to be compared by content afterwards. */
  contents: Map<string, Buffer>;
}

/** The files that name commits, but for the loose refs: pseudo-refs, the logs behind `switch -` and the stash, and unfinished work. */
export const NAMES_COMMITS =
  /^(?:[A-Z_]*HEAD|MERGE_AUTOSTASH|packed-refs|logs\/HEAD|logs\/refs\/stash|(?:rebase-merge|rebase-apply|sequencer)\/[^/]+)$/;
const COMPARED = /^(?:index|shallow|objects\/info\/alternates)$/;
/** A ref past this number is read afterwards if it has not changed. Otherwise its old commits may pass for the run's. */
const LOOSE_REF_LIMIT = 200;

/** Remembers the git directories that a run can write, with those of their submodules and worktrees. No git is started. */
export function rememberGit(disk: Disk, trees: string[], repositories: Repository[]): Map<string, GitBefore> {
  // A run can leave a `.git` file that names the same directory, so the directory's own word comes first.
  const checkouts = new Map(repositories.map(({ own, checkout }) => [own, checkout]));
  const pending = new Set(repositories.flatMap(({ own, common }) => [common, own]));
  const remembered = new Map<string, GitBefore>();
  for (const directory of pending) {
    if (!isWithinAny(directory, trees) || !disk.stat(directory)?.isDirectory()) continue;
    const state = readGitState(directory);
    for (const nested of state.nested) pending.add(nested);
    const checkout = checkoutOf(disk, directory) ?? checkouts.get(directory);
    remembered.set(directory, {
      ...state,
      common: readPointer(disk, `${directory}/commondir`) ?? directory,
      checkout,
      head: checkout ? readBaseCommit(disk, checkout) : null,
      contents: contentsOf(state),
    });
  }
  return remembered;
}

function contentsOf(state: GitState): Map<string, Buffer> {
  const names = [...state.files.keys()];
  // In this order, branches come before remotes and tags.
  const refs = names.filter((name) => name.startsWith("refs/")).sort();
  const others = names.filter((name) => NAMES_COMMITS.test(name) || COMPARED.test(name));
  const contents = new Map<string, Buffer>();
  for (const name of [...others, ...refs.slice(0, LOOSE_REF_LIMIT)]) {
    const content = contentOf(state, name);
    if (content) contents.set(name, content);
  }
  return contents;
}

// A run in a linked worktree can also write the indexes of the other checkouts, which the survey has not seen.
function checkoutOf(disk: Disk, directory: string): string | undefined {
  const dotGit = readPointer(disk, `${directory}/gitdir`);
  if (dotGit) return parentOf(dotGit);
  const worktree = readGitConfig(disk, `${directory}/config`).findLast(({ key }) => key === "core.worktree");
  if (worktree) return disk.trace(from(directory, worktree.value)).real;
  return nameOf(directory) === ".git" ? parentOf(directory) : undefined;
}
