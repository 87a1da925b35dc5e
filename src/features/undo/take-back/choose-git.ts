// What goes back in a git directory. Refs go back through git and an index by its entries. No object is removed, since
// anybody's work may need it, and no lock comes back. Only where git cannot read the repository are its refs files.
import { parentOf } from "../../../core/base/paths.js";
import type { GitRepository } from "../../../core/git/repository.js";
import { headOf, ownDirectory, placeInGit, worktreeOfRef, type GitPlace } from "../git/layout.js";
import { SavedRefs, STASH } from "../git/saved-refs.js";
import { isAlike, type Change } from "../store/entry.js";
import type { Choice, Task } from "./choice.js";
import { chooseIndex } from "./choose-index.js";
import { chooseRefs, staysForWorktree, type RefSpan, type RefSteps } from "./choose-refs.js";
import { gitForRefs, type GitRunners } from "./live-git.js";

export type GitChange = Change & GitPlace;

export interface RepositoryPlan extends RefSteps {
  repository: string;
  isReftable: boolean;
  /** Undefined if there is nothing for it to do. */
  git: GitRepository | undefined;
  /** The logs that the run cut short or removed. They come back after the refs, since git writes to them. */
  logs: Change[];
  /** The locks of others that are in the way. */
  locks: string[];
  /** The changes that go back like any file's. */
  files: Task[];
}

export async function chooseInRepository(
  choice: Choice,
  repository: string,
  changes: GitChange[],
  runners: GitRunners,
): Promise<RepositoryPlan> {
  const span = spanOf(choice, repository);
  const found = choice.undoing.findings.refs.find((each) => each.repository === repository);
  const isSound = (found?.isSound ?? true) && span.now.isAsSoundAs(span.before);
  // probe undo-lets-git-follow-no-link: false
  const hasLinks = span.now.hasLinks;
  const names = found?.refs.map(({ name }) => name);
  const git = names && isSound && !hasLinks ? await gitForRefs(span.now, names, runners) : undefined;
  const steps = found && git ? chooseRefs(choice, found, span) : { changes: [] };
  const plan: RepositoryPlan = {
    ...steps,
    repository,
    isReftable: span.now.isReftable,
    git,
    logs: [],
    locks: [],
    files: [],
  };

  const goesByFiles = found !== undefined && !git;
  const indexes: string[] = [];
  for (const change of changes.filter(({ path }) => choice.undoing.isNamed(path))) {
    const { path, role, worktree } = change;
    if (isSound && staysOutside(choice, change)) continue;
    if (worktree !== undefined && !isLasting(choice, change)) plan.files.push(change);
    else if (role !== "index") chooseFile(choice, plan, change, goesByFiles);
    else if (await chooseIndex(choice, change, runners[0])) indexes.push(path);
  }
  const needsObjects = plan.changes.length > 0 || plan.stash || indexes.length > 0 || goesByFiles;
  // probe undo-restores-pruned-objects: false
  if (needsObjects) restoreObjects(choice, repository);
  plan.locks = locksInTheWay(choice, plan, indexes);
  return plan;
}

function chooseFile(choice: Choice, plan: RepositoryPlan, change: GitChange, goesByFiles: boolean): void {
  const { path, role, before, after } = change;
  const author = choice.authorOf(path);
  const isUndisturbed = (author === "run" || choice.undoing.all) && isAlike(after, choice.now(path));
  const isDirectory = (before ?? after)?.type === "directory" && (after ?? before)?.type === "directory";
  const isOfMode =
    before !== undefined && before.type === after?.type && (isDirectory || before.content === after.content);
  const isLink = after !== undefined && after.type !== "file" && after.type !== "directory";
  if (role === "other") {
    plan.files.push(change);
  } else if (role === "lock") {
    // A git of the run's that was killed leaves its lock. One of the user's may still be at work.
    // probe undo-brings-back-no-lock: true
    const isNew = !before;
    if (isNew && author === "run" && isUndisturbed) choice.take(change);
  } else if (role === "object") {
    // probe undo-spares-objects: true
    const isOld = before !== undefined;
    if (isOld && choice.isMeant(author)) choice.take(change);
  } else if (role === "refs" && goesByFiles) {
    plan.files.push({ ...change, isMinor: isDirectory });
  } else if (isOfMode || role === "note" || (role === "log" && (goesByFiles || isLink))) {
    // A later `git gc` has made a bitmap of its own, and git warns of a second one.
    const isStaleBitmap = path.endsWith(".bitmap") && !after && hasGainedFiles(choice, parentOf(path));
    if (isUndisturbed && !isStaleBitmap) choice.take({ ...change, isMinor: true });
  } else if (role === "log" && isUndisturbed && hasLostEntries(choice, change)) {
    plan.logs.push(change);
  }
}

function hasGainedFiles(choice: Choice, directory: string): boolean {
  const { trees, after } = choice.undoing;
  const atEnd = trees.list(trees.at(after, directory));
  return [...trees.list(choice.now(directory)).keys()].some((name) => !atEnd.has(name));
}

/** The entries that a run adds to a log stay. They are how its commits can be found again. */
function hasLostEntries({ undoing: { trees } }: Choice, { before, after }: Change): boolean {
  const [old, fresh] = [trees.bytes(before), trees.bytes(after)];
  return old !== undefined && !fresh?.subarray(0, old.length).equals(old);
}

/** For the own files of a worktree outside the saved trees. */
function staysOutside(choice: Choice, { path, role, repository, worktree }: GitChange): boolean {
  const isShared =
    worktree === undefined &&
    !/^(?:[A-Z_]+|index|rebase-\w+|sequencer)(?:\/|$)/.test(path.slice(repository.length + 1));
  const author = choice.authorOf(path);
  if (isShared || !choice.isMeant(author) || !staysForWorktree(choice, repository, worktree, author)) return false;
  const isNew = path === ownDirectory(repository, worktree);
  if (isNew || ((role === "index" || role === "other") && parentOf(path) === ownDirectory(repository, worktree))) {
    choice.keep(path, "other-worktree");
  }
  return true;
}

/** To git, a directory without a HEAD is no worktree. */
function isLasting({ undoing: { trees, record, after } }: Choice, { repository, worktree }: GitPlace): boolean {
  return [record.before, after].every((snapshot) => trees.at(snapshot, `${repository}/${headOf(worktree)}`));
}

function spanOf(choice: Choice, repository: string): RefSpan {
  const { trees, record, present, after, isNamed } = choice.undoing;
  const now = new SavedRefs(trees, present, repository);
  const leaving = now.worktrees.filter((worktree) => {
    const path = ownDirectory(repository, worktree);
    const author = choice.authorOf(path);
    const isAdded = !trees.at(record.before, path) && trees.at(after, path) !== undefined;
    return (
      isAdded && isNamed(path) && choice.isMeant(author) && !staysForWorktree(choice, repository, worktree, author)
    );
  });
  return { before: new SavedRefs(trees, record.before, repository), now, leaving: new Set(leaving) };
}

/** What comes back may need objects that are gone by now, as after a later `git gc`. */
function restoreObjects(choice: Choice, repository: string): void {
  const { trees, record, sinceStart } = choice.undoing;
  for (const change of sinceStart.filter(({ after }) => !after)) {
    const place = placeInGit(trees, record.before, change);
    if (place?.repository === repository && place.role === "object") choice.take(change);
  }
}

function locksInTheWay(choice: Choice, { repository, changes, stash }: RepositoryPlan, indexes: string[]): string[] {
  const names = [...changes.map(({ name }) => name), ...(stash ? [STASH] : [])];
  const worktrees = [...new Set(names.length > 0 ? [undefined, ...names.map(worktreeOfRef)] : [])];
  const stores = worktrees.flatMap((worktree) => [
    headOf(worktree),
    headOf(worktree).replace(/HEAD$/, "reftable/tables.list"),
  ]);
  const ofRefs = [...names, ...stores, ...(names.length > 0 ? ["packed-refs"] : [])].map(
    (name) => `${repository}/${name}.lock`,
  );
  const isLeft = (path: string): boolean =>
    choice.now(path) !== undefined && !choice.tasks.some((task) => task.path === path);
  const refLocks = [...new Set(ofRefs)].filter(isLeft);
  const indexLocks = indexes.map((path) => `${path}.lock`).filter(isLeft);
  if (!choice.undoing.resumes) return [...refLocks, ...indexLocks];
  // The git of an undo that was killed has left these.
  for (const path of refLocks) choice.take({ path, before: undefined, after: undefined, gitDirectory: repository });
  return indexLocks;
}
