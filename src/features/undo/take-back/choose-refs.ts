// Which refs and which entries of the stash go back.
import { existsSync } from "node:fs";
import { fsPath } from "../../../core/base/names.js";
import { isWithinAny } from "../../../core/base/paths.js";
import type { RefChange, StashEntry } from "../../../core/git/refs.js";
import { symbolicTarget } from "../../../core/git/ref-files.js";
import type { Author } from "../changes/authors.js";
import { checkoutOf, type ChangedRef, type RefChanges } from "../changes/git-changes.js";
import { headOf, worktreeOfRef } from "../git/layout.js";
import { STASH, type SavedRefs } from "../git/saved-refs.js";
import type { Choice } from "./choice.js";

export interface RefSteps {
  changes: RefChange[];
  /** Both lists are oldest first. */
  stash?: { now: StashEntry[]; wanted: StashEntry[] };
}

/** A repository's refs at the run's start, and now. */
export interface RefSpan {
  before: SavedRefs;
  now: SavedRefs;
  /** The linked worktrees that the run added, and that the undo removes. */
  leaving: Set<string | undefined>;
}

export function chooseRefs(choice: Choice, found: RefChanges, span: RefSpan): RefSteps {
  const { now } = span;
  const pathOf = (name: string): string => `${now.repository}/${name}`;
  const open = found.refs.filter(({ name, before, isStash }) => {
    const worktree = worktreeOfRef(name);
    const hasPlace = worktree === undefined || now.worktrees.includes(worktree);
    return !isStash && hasPlace && choice.undoing.isNamed(pathOf(name)) && (now.values.get(name) ?? null) !== before;
  });
  const chosen = new Map<string, ChangedRef>();
  // Whether a branch may go back depends on where each HEAD will be, so the branches come last.
  for (const ref of [...open.filter((each) => !isBranch(each)), ...open.filter(isBranch)]) {
    const isMovedAgain = (now.values.get(ref.name) ?? null) !== ref.after;
    if (!choice.isMeant(ref.author)) {
      choice.keep(pathOf(ref.name), "others", ref.name);
    } else if (isOfWorktreeOutside(choice, span, ref, isMovedAgain)) {
      choice.keep(pathOf(ref.name), "other-worktree", ref.name);
    } else if (isNewlyCheckedOut(span, ref.name, chosen)) {
      choice.keep(pathOf(ref.name), "checked-out", ref.name);
    } else {
      chosen.set(ref.name, ref);
      // probe undo-minds-moved-refs: false
      if (isMovedAgain || choice.isShared(ref.author) || !choice.undoing.record.after)
        choice.conflicts.add(pathOf(ref.name));
    }
  }
  for (const name of strandedHeads(span, chosen)) choice.conflicts.add(pathOf(name));
  const changes = [...chosen.values()].map(({ name, before }) => ({
    name,
    expected: now.values.get(name),
    value: before ?? undefined,
  }));
  const stash = choice.undoing.isNamed(pathOf(STASH)) ? chooseStash(choice, found, span) : undefined;
  return { changes, ...(stash && { stash }) };
}

/**
 * An undo cannot bring back the files of a worktree outside the saved trees. So that worktree's HEAD, index and branch
 * stay, unless the run is known to have changed them itself, or the user names them.
 */
export function staysForWorktree(
  choice: Choice,
  repository: string,
  worktree: string | undefined,
  author: Author,
): boolean {
  const { trees, present, record, hasPaths } = choice.undoing;
  // probe undo-spares-other-worktrees: true
  if (hasPaths || choice.isProven(author)) return false;
  if (worktree === undefined) return record.gitRoots.includes(repository);
  const top = checkoutOf(trees, present, { repository, worktree });
  return (
    !isWithinAny(
      top,
      present.map(({ name }) => name),
    ) && existsSync(fsPath(`${top}/.git`))
  );
}

function isBranch({ name }: ChangedRef): boolean {
  return name.startsWith("refs/heads/");
}

function isOfWorktreeOutside(
  choice: Choice,
  { now }: RefSpan,
  { name, author }: ChangedRef,
  isMovedAgain: boolean,
): boolean {
  const owner = worktreeOfRef(name);
  if (owner !== undefined || !name.startsWith("refs/")) return staysForWorktree(choice, now.repository, owner, author);
  const users = [undefined, ...now.worktrees].filter((worktree) => branchesOf(now, worktree).includes(name));
  return users.some((worktree) => staysForWorktree(choice, now.repository, worktree, isMovedAgain ? "both" : author));
}

/** Whether somebody has put a worktree on this branch, and the undo leaves it there. */
function isNewlyCheckedOut(
  { before, now, leaving }: RefSpan,
  branch: string,
  chosen: Map<string, ChangedRef>,
): boolean {
  // probe undo-spares-checked-out: []
  const worktrees = [undefined, ...now.worktrees];
  return (
    now.values.has(branch) &&
    worktrees.some((worktree) => {
      const isLeaving = chosen.has(headOf(worktree)) || leaving.has(worktree);
      return !isLeaving && branchesOf(now, worktree).includes(branch) && !branchesOf(before, worktree).includes(branch);
    })
  );
}

/** The HEADs that would go back to a branch that has been deleted since, or that another worktree is on now. */
function strandedHeads({ before, now, leaving }: RefSpan, chosen: Map<string, ChangedRef>): string[] {
  const finalValue = (name: string): string | undefined =>
    chosen.has(name) ? before.values.get(name) : now.values.get(name);
  const heads = [undefined, ...now.worktrees].filter((worktree) => !leaving.has(worktree)).map(headOf);
  return heads.filter((head) => {
    const branch = chosen.has(head) ? symbolicTarget(finalValue(head)) : undefined;
    if (branch === undefined) return false;
    const isTakenBy = (other: string): boolean =>
      finalValue(other) === finalValue(head) && before.values.get(other) !== finalValue(head);
    return (before.values.has(branch) && !finalValue(branch)) || heads.some(isTakenBy);
  });
}

/** The branch that a worktree is on, or that it is rebasing or bisecting. */
function branchesOf(refs: SavedRefs, worktree: string | undefined): string[] {
  const head = headOf(worktree);
  const text = (name: string): string => refs.text(head.replace(/HEAD$/, name)).trim();
  const current = symbolicTarget(refs.values.get(head));
  return current
    ? [current]
    : [text("rebase-merge/head-name"), text("rebase-apply/head-name"), `refs/heads/${text("BISECT_START")}`];
}

function chooseStash(choice: Choice, found: RefChanges, { before, now }: RefSpan): RefSteps["stash"] {
  const path = `${now.repository}/${STASH}`;
  const present = now.stash();
  const has = (id: string): boolean => present.some((entry) => entry.id === id);
  const open = found.stash.filter(({ id, isAdded }) => has(id) === isAdded);
  const chosen = open.filter(({ author }) => choice.isMeant(author));
  if (chosen.length < open.length) choice.keep(path, "others", STASH);
  if (chosen.length === 0) return undefined;
  if (chosen.some(({ author }) => choice.isShared(author)) || !choice.undoing.record.after) choice.conflicts.add(path);

  const isChosen = ({ id }: StashEntry): boolean => chosen.some((entry) => entry.id === id);
  // An undo that was cut short may have left an entry twice.
  const isRepeat = ({ id }: StashEntry, at: number): boolean =>
    choice.undoing.resumes && present.findIndex((entry) => entry.id === id) < at;
  const wanted = present.filter((entry, at) => !isChosen(entry) && !isRepeat(entry, at));
  let position = 0;
  for (const entry of before.stash()) {
    if (isChosen(entry)) wanted.splice(position, 0, entry);
    position = Math.max(position, wanted.findIndex(({ id }) => id === entry.id) + 1);
  }
  return { now: present, wanted };
}
