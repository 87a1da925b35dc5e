import { writeFileSync } from "node:fs";
import { encodeName } from "../../core/base/names.js";
import { CageError } from "../../core/contract/errors.js";
import { GitRepository, joinRecords, type GitRunner } from "../../core/git/repository.js";
import { borrowing, makeGitDirectory } from "../../core/git/scratch.js";
import type { EndLease } from "../../core/state/lease.js";
import { own } from "../../core/state/owner.js";
import { removeTree } from "../../core/state/remove-tree.js";
import { findStart, type Source, type Start } from "./source.js";
import type { StoredCheckout } from "./store.js";
import { COPY_TIMEOUT_MS, copyObjects, writeFiles } from "./workspace.js";

/**
 * Copies a repository's committed content to `stored`, which is new. If it rejects, nothing is left. For a temporary
 * checkout, it returns what ends this process's hold on it.
 */
export async function createCheckout(
  stored: StoredCheckout,
  { source, ref, temporary }: { source: Source; ref: string; temporary: boolean },
  runner: GitRunner,
): Promise<EndLease | undefined> {
  stored.makeDirectory();
  let release: EndLease | undefined;
  try {
    if (temporary) release = await own(stored.directory, stored.helper);
    await stored.whileUsing("exclusive", () => fill(stored, source, ref, runner));
    return release;
  } catch (error) {
    // What cannot be removed now is left for gc.
    await removeTree(stored.directory).catch(() => {});
    release?.();
    const isUnexplained = error instanceof CageError && error.code !== "DISK_FULL";
    throw source.borrows && isUnexplained ? withBorrowing(error, source) : error;
  }
}

async function fill(stored: StoredCheckout, source: Source, ref: string, runner: GitRunner): Promise<void> {
  const start = await findStart(source, ref, `${stored.directory}/view`, runner);
  makeBase(stored.base, source, start);
  // The files come straight from the source, so that they need not wait for the pack.
  const both = await Promise.allSettled([
    packHistory(stored.base, source, start, runner),
    writeFiles(stored, stored.work, `${source.common}/objects`, runner),
  ]);
  for (const result of both) if (result.status === "rejected") throw result.reason;
  await copyObjects(stored, stored.work);
  stored.markWhole(start.commit);
}

function makeBase(base: string, { objectFormat, shallow }: Source, { commit, branch, refs }: Start): void {
  makeGitDirectory(base, objectFormat);
  writeFileSync(`${base}/HEAD`, encodeName(branch ? `ref: ${branch}\n` : `${commit}\n`));
  const packed = [...refs].map(([name, id]) => `${id} ${name}`);
  writeFileSync(`${base}/packed-refs`, joinRecords(packed, "\n"));
  if (shallow) writeFileSync(`${base}/shallow`, shallow);
  // It outranks a run's .gitattributes, which could pass text off as binary and so hide it from whoever reads the patch.
  // probe checkout-patch-shows-text: remove
  writeFileSync(`${base}/info/attributes`, "* !diff\n");
}

/** A local clone would copy every object: stashes too, and a secret that was once staged. This takes what the refs reach. */
async function packHistory(base: string, source: Source, { commit, refs }: Start, runner: GitRunner): Promise<void> {
  const objects = `${source.common}/objects`;
  const git = new GitRepository(runner, {
    cwd: base,
    read: [objects],
    write: [base],
    env: { GIT_DIR: base, ...borrowing(objects) },
    timeoutMs: COPY_TIMEOUT_MS,
  });
  // Deltas that exist are kept, and no time goes into new ones.
  const options = ["--quiet", "--revs", "--delta-base-offset", "--window=0", "--compression=1"];
  const tips = joinRecords([commit, ...refs.values()], "\n");
  const { exitCode, stderr } = await git.run(["pack-objects", ...options, "objects/pack/pack"], tips);
  if (exitCode === 0) return;
  const cause = `The history of ${source.path} cannot be copied: git said ${JSON.stringify(stderr.trim().slice(0, 500))}`;
  const remedy = "If it was cloned with --filter, clone it whole";
  throw new CageError("GIT_FAILED", `${cause}. ${remedy}.`);
}

function withBorrowing(cause: CageError, { path }: Source): CageError {
  const remedy = "Run `git repack -a` there, so that it holds them itself";
  const message = `${cause.message} ${path} borrows objects from another repository, which is not read. ${remedy}.`;
  return new CageError(cause.code, message, { cause });
}
