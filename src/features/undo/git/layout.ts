// What each file in a git directory is for, as gitrepository-layout(5) describes it.
import { childOf } from "../../../core/base/paths.js";
import { isSavedDirectory, type Change, type Snapshot } from "../store/entry.js";
import type { Trees } from "../store/trees.js";

/** A `note` is a cache or a leftover of the last command, which nothing depends on. */
export type GitRole = "lock" | "object" | "refs" | "log" | "index" | "note" | "other";

export interface GitPlace {
  /** The git directory that the worktrees share. A submodule has its own. */
  repository: string;
  /** The id of the linked worktree whose own file this is. */
  worktree: string | undefined;
  role: GitRole;
}

/** By the path in a git directory, or in a linked worktree's part of it. The first that matches counts. */
const ROLES: [RegExp, GitRole][] = [
  [/\.lock$|^gc\.pid$/, "lock"],
  [/^objects\/(?:pack|[0-9a-f]{2}(?:\/[0-9a-f]{38,62})?)$/, "object"],
  [/^objects\/pack\/\w+-[0-9a-f]{40,64}\.(?:pack|idx|rev|mtimes|promisor|keep)$/, "object"],
  [/^lfs\/objects(?:\/|$)|^sharedindex\.[0-9a-f]+$/, "object"],
  [/^(?:HEAD|packed-refs|logs\/refs\/stash)$|^(?:refs|reftable)(?:\/|$)/, "refs"],
  [/^logs(?:\/|$)/, "log"],
  [/^index$/, "index"],
  [/^objects\/info\/alternates$/, "other"],
  [
    /^(?:ORIG_HEAD|FETCH_HEAD|AUTO_MERGE|COMMIT_EDITMSG|gc\.log|info\/refs)$|^objects\/|^(?:rr-cache|lfs)(?:\/|$)/,
    "note",
  ],
];
const IN_A_WORKTREE = /^worktrees\/([^/]+)(?:\/(.+))?$/s;

/** Undefined for what lies in no git directory, or in one that `before` lacks. */
export function placeInGit(trees: Trees, before: Snapshot, { path, gitDirectory }: Change): GitPlace | undefined {
  if (gitDirectory === undefined || !isSavedDirectory(trees.at(before, gitDirectory))) return undefined;
  const repository = innermostRepository(trees, before, gitDirectory, path);
  const relative = path.slice(repository.length + 1);
  const [, worktree, name = worktree ? "" : relative] = IN_A_WORKTREE.exec(relative) ?? [];
  const role = ROLES.find(([pattern]) => pattern.test(name))?.[1] ?? "other";
  return { repository, worktree, role };
}

/** Where a worktree keeps its HEAD and its index. Without an id, that is the main one. */
export function ownDirectory(repository: string, worktree: string | undefined): string {
  return worktree === undefined ? repository : `${repository}/worktrees/${worktree}`;
}

/** The id of the linked worktree in a ref's name, as in `worktrees/ID/HEAD`. */
export function worktreeOfRef(name: string): string | undefined {
  return IN_A_WORKTREE.exec(name)?.[1];
}

export function headOf(worktree: string | undefined): string {
  return worktree === undefined ? "HEAD" : `worktrees/${worktree}/HEAD`;
}

function innermostRepository(trees: Trees, before: Snapshot, gitDirectory: string, path: string): string {
  const names = path.slice(gitDirectory.length + 1).split("/");
  let repository = gitDirectory;
  let directory = gitDirectory;
  for (const name of names.includes("modules") ? names.slice(0, -1) : []) {
    directory = childOf(directory, name);
    const listing = trees.list(trees.at(before, directory));
    if (listing.has("HEAD") && listing.has("objects") && listing.has("refs")) repository = directory;
  }
  return repository;
}
