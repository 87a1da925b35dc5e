import { messageOf } from "../../../core/base/errors.js";
import { listSome } from "../../../core/base/lists.js";
import { CageError } from "../../../core/contract/errors.js";
import { isObjectId, symbolicTarget } from "../../../core/git/ref-files.js";
import { changeRefs, readStash, type RefChange, type StashEntry } from "../../../core/git/refs.js";
import type { GitRepository } from "../../../core/git/repository.js";
import { STASH } from "../git/saved-refs.js";
import type { RepositoryPlan } from "./choose-git.js";
import { mayDangle, scopeOf } from "./live-git.js";

/** Has git change the refs and the stash. Their objects have to be there. `reason` goes into the refs' logs. */
export async function applyRefs(plan: RepositoryPlan, reason: string): Promise<void> {
  const { repository, stash } = plan;
  const git = plan.git?.with({ write: [repository] });
  if (!git) return;
  const listed = plan.changes.filter(({ name, expected }) => !mayDangle(name, expected));
  const dangling = plan.changes.filter(({ name, expected }) => mayDangle(name, expected));
  const scope = scopeOf(
    git,
    plan,
    listed.map(({ name }) => name),
  );
  try {
    const unexpected = await changeRefs(git, listed, { reason, ...scope });
    if (unexpected.length > 0) throw new Error(`something else has just changed ${listSome(unexpected, 3)}`);
    for (const change of dangling) await git.output(commandFor(change));
    if (stash) await applyStash(git, stash.now, stash.wanted);
  } catch (cause) {
    const why = messageOf(cause).replace(/\.$/, "");
    const message = `The undo stopped at the refs of ${repository}: ${why}. Nothing is lost; mend that, and run it again.`;
    throw new CageError("UNDO_FAILED", message, { cause });
  }
}

function commandFor({ name, value = "" }: RefChange): string[] {
  const target = symbolicTarget(value);
  if (target !== undefined) return ["symbolic-ref", "--", name, target];
  return ["update-ref", "--no-deref", ...(isObjectId(value) ? [name, value] : ["-d", name])];
}

/**
 * git can add an entry only on top, and drop any. So whatever has to lie above a returning entry is added once more. The
 * drops come last: wherever this is cut short, no entry is missing.
 */
async function applyStash(git: GitRepository, now: StashEntry[], wanted: StashEntry[]): Promise<void> {
  const found = (await readStash(git)).toReversed();
  if (found.map(({ id }) => id).join() !== now.map(({ id }) => id).join())
    throw new Error("the stash has just changed");
  // The ref can outlast its last entry, and git would then take that very entry for no news.
  if (wanted.length === 0 || now.length === 0) await git.output(["update-ref", "-d", STASH]);
  if (wanted.length === 0) return;
  const dropped: number[] = [];
  let staying = 0;
  for (const [at, { id }] of now.entries()) {
    if (id === wanted[staying]?.id) staying++;
    else dropped.push(at);
  }
  const added = wanted.slice(staying);
  for (const { id, message } of added) {
    await git.output(["update-ref", "--create-reflog", ...(message ? ["-m", message] : []), STASH, id]);
  }
  // git counts from the newest, so dropping the oldest first leaves the other numbers true.
  const names = dropped.map((at) => `${STASH}@{${now.length + added.length - 1 - at}}`);
  if (names.length > 0) await git.output(["reflog", "delete", "--updateref", "--rewrite", ...names]);
}
