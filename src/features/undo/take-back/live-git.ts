import { homedir } from "node:os";
import { hasCode } from "../../../core/contract/errors.js";
import { symbolicTarget } from "../../../core/git/ref-files.js";
import { readRefs, type RefScope } from "../../../core/git/refs.js";
import type { GitRepository, GitRunner } from "../../../core/git/repository.js";
import { Disk } from "../../../core/policy/disk.js";
import { openGitDirectory } from "../../../core/policy/git/open.js";
import { ownDirectory, worktreeOfRef } from "../git/layout.js";
import type { SavedRefs } from "../git/saved-refs.js";

/** The system's git, and the user's own, which is tried on what the system's cannot read. */
export type GitRunners = [system: GitRunner, ...others: GitRunner[]];

/**
 * A git that can change these refs. Undefined if none opens the repository, or if it does not see the values that their
 * files seem to hold: a run can write a ref that git passes over, and git then cannot remove it.
 */
export async function gitForRefs(
  now: SavedRefs,
  names: string[],
  runners: GitRunners,
): Promise<GitRepository | undefined> {
  const { repository, values } = now;
  const present = names.filter((name) => values.has(name) && !mayDangle(name, values.get(name)));
  for (const runner of runners) {
    const git = openGitDirectory(
      runner,
      { disk: new Disk(), homeRoot: homedir() },
      { own: repository, common: repository },
    );
    try {
      const seen = await readRefs(git, scopeOf(git, now, present));
      // probe undo-asks-git-first: true
      const agrees = present.every((name) => seen.get(name) === values.get(name));
      return agrees ? git : undefined;
    } catch (error) {
      if (!hasCode(error, "GIT_FAILED")) throw error;
    }
  }
  return undefined;
}

/** Where git has to look for these refs. */
export function scopeOf(
  git: GitRepository,
  { repository, isReftable }: Pick<SavedRefs, "repository" | "isReftable">,
  names: string[],
): RefScope {
  const ids = new Set(names.flatMap((name) => worktreeOfRef(name) ?? []));
  const inWorktree = (id: string): GitRepository =>
    git.with({ env: { GIT_DIR: ownDirectory(repository, id), GIT_COMMON_DIR: repository } });
  return { worktrees: new Map([...ids].map((id) => [id, inWorktree(id)])), rootRefs: isReftable };
}

/** git does not list a symbolic ref such as `origin/HEAD` if its target is missing, so it cannot check its value. */
export function mayDangle(name: string, value: string | undefined): boolean {
  return name.startsWith("refs/") && symbolicTarget(value) !== undefined;
}
