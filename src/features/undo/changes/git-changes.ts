// What changed in a repository, by its meaning: refs, entries of the stash, and entries of an index.
import { resolve } from "node:path";
import { isWithinAny, nameOf, parentOf } from "../../../core/base/paths.js";
import type { StashEntry } from "../../../core/git/refs.js";
import { ownDirectory, worktreeOfRef, type GitPlace } from "../git/layout.js";
import { namesThatDiffer, stagedIn, type StagedEntry } from "../git/saved-index.js";
import { SavedRefs, STASH } from "../git/saved-refs.js";
import { isAlike, type Snapshot } from "../store/entry.js";
import type { RunRecord } from "../store/records.js";
import type { Trees } from "../store/trees.js";
import { decodeName } from "../../../core/base/names.js";
import { jointAuthor, type Author, type Authors } from "./authors.js";
import { authorOfObject, refAuthors } from "./ref-authors.js";

export interface RefChanges {
  repository: string;
  /** False if the files that hold the refs were damaged. They then have to go back as files. */
  isSound: boolean;
  refs: ChangedRef[];
  stash: ChangedStashEntry[];
}

export interface ChangedRef {
  name: string;
  before: string | null;
  after: string | null;
  author: Author;
  /** Its entries are in `stash`, and they say what it is to be. */
  isStash?: true;
}

export interface ChangedStashEntry extends StashEntry {
  isAdded: boolean;
  author: Author;
}

/** Without `authors`, every change counts as the run's. */
export function refChangesIn(
  trees: Trees,
  repository: string,
  span: [Snapshot, Snapshot],
  authors: Authors | undefined,
): RefChanges {
  const before = new SavedRefs(trees, span[0], repository);
  const after = new SavedRefs(trees, span[1], repository);
  const judge = authors && refAuthors(authors, before, after);
  const [oldStash, newStash] = [before.stash(), after.stash()];
  const stash: ChangedStashEntry[] = [
    ...lacking(oldStash, newStash).map((entry) => ({
      ...entry,
      isAdded: true,
      author: judge?.ofStashed(entry.id) ?? "run",
    })),
    ...lacking(newStash, oldStash).map((entry) => ({ ...entry, isAdded: false, author: judge?.ofDropped() ?? "run" })),
  ];
  // A worktree that came or went does so with all its files.
  const isOfLastingWorktree = (name: string): boolean => {
    const id = worktreeOfRef(name);
    return id === undefined || (before.worktrees.includes(id) && after.worktrees.includes(id));
  };
  const names = [...new Set([...before.values.keys(), ...after.values.keys()])].filter(isOfLastingWorktree);
  const refs = names.sort().flatMap((name): ChangedRef[] => {
    const ref = { name, before: before.values.get(name) ?? null, after: after.values.get(name) ?? null };
    if (name === STASH && stash.length > 0)
      return [{ ...ref, author: jointAuthor(stash.map(({ author }) => author)), isStash: true }];
    return ref.before === ref.after ? [] : [{ ...ref, author: judge?.ofRef(name) ?? "run" }];
  });
  // probe undo-lets-git-follow-no-link: false
  const hasLinks = after.hasLinks;
  return { repository, isSound: after.isAsSoundAs(before) && !hasLinks, refs, stash };
}

/**
 * Who changed each entry of an index that both the run and others wrote. That is the usual case, since `git status`
 * rewrites it, and editors call that all the time.
 */
export function stagedAuthors(
  authors: Authors,
  { exclusions }: RunRecord,
  place: GitPlace,
): Record<string, Author> | undefined {
  const { trees } = authors;
  const path = `${ownDirectory(place.repository, place.worktree)}/index`;
  const [before, after] = [stagedIn(trees, authors.before, path), stagedIn(trees, authors.after, path)];
  if (!before || !after) return undefined;
  const top = checkoutOf(trees, authors.after, place);
  const isWritable = isWithinAny(
    top,
    authors.before.map(({ name }) => name),
  );
  const guarded = Object.keys(exclusions.paths).filter((each) => exclusions.paths[each] === "protected");
  const authorOf = (file: string, staged: StagedEntry[] = []): Author => {
    const stager = staged.map(({ id }) => authorOfObject(authors, place.repository, id)).find(Boolean);
    if (stager) return stager;
    if (!isWritable) return "others";
    // runcage itself rewrites the index when git has changed a protected file for the run.
    if (isWithinAny(file, guarded)) return "run";
    if (isAlike(trees.at(authors.before, file), trees.at(authors.after, file))) return "both";
    return authors.of(file);
  };
  return Object.fromEntries(
    namesThatDiffer(before, after).map((name) => [name, authorOf(`${top}/${name}`, after.get(name))]),
  );
}

/** The top of a worktree's files. A submodule is taken to lie where its name says, as it does unless it was moved. */
export function checkoutOf(trees: Trees, snapshot: Snapshot, { repository, worktree }: Omit<GitPlace, "role">): string {
  if (worktree === undefined) {
    return nameOf(repository) === ".git" ? parentOf(repository) : repository.replace("/.git/modules/", "/");
  }
  const own = ownDirectory(repository, worktree);
  const pointer = trees.bytes(trees.at(snapshot, `${own}/gitdir`)) ?? Buffer.alloc(0);
  return parentOf(resolve(own, decodeName(pointer).trim()));
}

/** The entries of `all` that `some` lacks. */
function lacking(some: StashEntry[], all: StashEntry[]): StashEntry[] {
  const ids = new Set(some.map(({ id }) => id));
  return all.filter(({ id }) => !ids.has(id));
}
