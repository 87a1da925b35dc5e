// A ref is a name and a value. git knows whether it lies in a file, in `packed-refs` or in a reftable, so git is asked.
import { isObjectId, symbolicTarget } from "./ref-files.js";
import { splitRecords, type GitRepository } from "./repository.js";

/**
 * Values by name. A value is an object's id, or `ref: NAME` for a symbolic ref. What belongs to a linked worktree is named
 * as git names it from the main one: `worktrees/ID/HEAD`, `worktrees/ID/refs/bisect/bad`.
 */
export type Refs = Map<string, string>;

/** Undefined stands for a ref that does not exist. */
export interface RefChange {
  name: string;
  expected: string | undefined;
  value: string | undefined;
}

/** The id of each linked worktree, which is the name of its directory in `worktrees/`, and a git whose GIT_DIR is that. */
type Worktrees = Map<string, GitRepository>;

export interface StashEntry {
  id: string;
  message: string;
}

export interface RefScope {
  worktrees?: Worktrees;
  /** Also refs such as CHERRY_PICK_HEAD, which have no file of their own in a reftable. Needs git 2.45, as reftable does. */
  rootRefs?: boolean;
}

const IN_A_WORKTREE = /^worktrees\/([^/]+)\/(.+)$/s;
/** Of the refs beneath `refs/`, a worktree has only these to itself. */
const OWN_TO_A_WORKTREE = /^(?:refs\/(?:bisect|worktree|rewritten)\/|[^/]+$)/;

/**
 * Every ref and HEAD of a repository and of its worktrees. The GIT_DIR of `git` is the directory that they share.
 * The objects need not be there.
 */
export async function readRefs(git: GitRepository, { worktrees, rootRefs = false }: RefScope = {}): Promise<Refs> {
  const refs = await readWorktree(git, rootRefs);
  for (const [id, worktree] of worktrees ?? []) {
    for (const [name, value] of await readWorktree(worktree, rootRefs)) {
      if (OWN_TO_A_WORKTREE.test(name)) refs.set(`worktrees/${id}/${name}`, value);
    }
  }
  return refs;
}

/** The stash, which all worktrees share. The newest entry comes first. */
export async function readStash(git: GitRepository): Promise<StashEntry[]> {
  const options = ["--walk-reflogs", "--ignore-missing", "--no-show-signature", "--format=%H %gs", "-z"];
  const records = await git.fields(["log", ...options, "refs/stash", "--"]);
  return records.map((record) => {
    const space = record.indexOf(" ");
    return { id: record.slice(0, space), message: record.slice(space + 1) };
  });
}

/**
 * Gives refs new values, and `reason` goes into their logs. If any is not as expected, nothing is changed, and the names of
 * those are returned. git checks the ids again under its locks, and if it refuses, this rejects with `GIT_FAILED`.
 * The shared refs change in one transaction, before the HEADs. Each git has to be able to write the shared git directory.
 */
export async function changeRefs(
  git: GitRepository,
  changes: RefChange[],
  { reason, ...scope }: RefScope & { reason: string },
): Promise<string[]> {
  if (changes.length === 0) return [];
  const now = await readRefs(git, scope);
  const isUnexpected = ({ name, expected }: RefChange): boolean => {
    const owner = IN_A_WORKTREE.exec(name)?.[1];
    return now.get(name) !== expected || (owner !== undefined && !scope.worktrees?.has(owner));
  };
  const unexpected = changes.filter(isUnexpected);
  // probe refs-as-expected: false
  if (unexpected.length > 0) return unexpected.map(({ name }) => name);

  await applyChanges(git, changesOf(undefined, changes), reason);
  // git lets a worktree's own refs be changed only from that worktree.
  for (const [id, worktree] of scope.worktrees ?? []) await applyChanges(worktree, changesOf(id, changes), reason);
  return [];
}

/** Those to a linked worktree's own refs, under the names that they have there. Without an id, all the others. */
function changesOf(id: string | undefined, changes: RefChange[]): RefChange[] {
  return changes.flatMap((change) => {
    const [, owner, name = change.name] = IN_A_WORKTREE.exec(change.name) ?? [];
    return owner === id ? { ...change, name } : [];
  });
}

/** Before git 2.46, a transaction cannot set a symbolic ref. Those are set one by one, once their branches are in place. */
async function applyChanges(git: GitRepository, changes: RefChange[], reason: string): Promise<void> {
  const direct = changes.filter(({ value }) => symbolicTarget(value) === undefined);
  const commands = transactionsFor(direct).flatMap((each) => ["start", ...each.flatMap(commandFor), "commit"]);
  if (commands.length > 0) await git.fields(["update-ref", "-m", reason, "--no-deref", "--stdin", "-z"], commands);
  for (const { name, value } of changes) {
    const target = symbolicTarget(value);
    if (target !== undefined) await git.output(["symbolic-ref", "-m", reason, "--", name, target]);
  }
}

async function readWorktree(git: GitRepository, rootRefs: boolean): Promise<Refs> {
  const refs: Refs = new Map();
  const format = "--format=%(objectname) %(refname) %(symref)";
  for (const line of await git.lines(["for-each-ref", format, ...(rootRefs ? ["--include-root-refs"] : [])])) {
    const [id = "", name = "", target] = line.split(" ");
    if (isObjectId(id)) refs.set(name, target ? `ref: ${target}` : id);
  }
  const head = await readHead(git);
  if (head !== undefined) refs.set("HEAD", head);
  return refs;
}

async function readHead(git: GitRepository): Promise<string | undefined> {
  const branch = await answerOf(git, ["symbolic-ref", "--quiet", "HEAD"]);
  return branch === undefined ? answerOf(git, ["rev-parse", "--verify", "--quiet", "HEAD"]) : `ref: ${branch}`;
}

/** For a command that says "there is none" with status 1. */
async function answerOf(git: GitRepository, args: string[]): Promise<string | undefined> {
  const result = await git.run(args);
  if (result.exitCode > 1) throw git.failure(result);
  return splitRecords(result.stdout, "\n")[0];
}

/**
 * Usually there is one. But git refuses to change a HEAD together with the branch that it is on, so such a HEAD is
 * detached afterwards. And it refuses to make `a/b` while it deletes `a`, or the reverse, so such a ref is made afterwards.
 */
function transactionsFor(changes: RefChange[]): RefChange[][] {
  const deleted = changes.filter(({ value }) => value === undefined).map(({ name }) => name);
  const hasToWait = ({ name, expected }: RefChange): boolean => {
    if (expected !== undefined) return symbolicTarget(expected) !== undefined;
    return deleted.some((other) => other.startsWith(`${name}/`) || name.startsWith(`${other}/`));
  };
  const first = changes.filter((change) => !hasToWait(change));
  return [first, changes.filter(hasToWait)].filter((each) => each.length > 0);
}

/** The fields of one command. An empty old value is not checked, and git cannot check that of a symbolic ref. */
function commandFor({ name, expected, value }: RefChange): string[] {
  // probe refs-changed-under-lock: ""
  const old = expected !== undefined && isObjectId(expected) ? expected : "";
  if (value === undefined) return expected === undefined ? [`verify ${name}`, ""] : [`delete ${name}`, old];
  return expected === undefined ? [`create ${name}`, value] : [`update ${name}`, value, old];
}
