import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { CageError } from "../../core/contract/errors.js";
import { publishOnce } from "../../core/state/state-files.js";
import { cagedGit } from "../../core/enforce/caged-git.js";
import { removeIfThere } from "./dispose.js";
import { borrowing, COPY_TIMEOUT_MS, makeGitDirectory, type GitOptions } from "./git.js";
import { findSource, findStart, type Source, type Start } from "./source.js";
import { storedAt, type Stored } from "./store.js";
import { whileUsing } from "./uses.js";
import { copyObjects, writeFiles } from "./workspace.js";

/** Copies a repository's committed content. If it rejects, nothing is left. */
export async function createCheckout(stateDir: string, repo: string, ref: string, git: GitOptions): Promise<Stored> {
  const source = findSource(repo);
  const stored = storedAt(stateDir, randomBytes(10).toString("hex"));
  mkdirSync(stored.uses, { recursive: true, mode: 0o700 });
  try {
    await whileUsing(stored, "alone", () => fill(stored, source, ref, git));
    return stored;
  } catch (error) {
    // What cannot be removed now is left for gc.
    await removeIfThere(stored.directory).catch(() => {});
    throw source.borrows && error instanceof CageError ? withBorrowing(error, source) : error;
  }
}

async function fill(stored: Stored, source: Source, ref: string, git: GitOptions): Promise<void> {
  const start = await findStart(source, ref, `${stored.directory}/view`, git);
  makeBase(stored.base, source, start);
  // The files come straight from the source, so that they need not wait for the pack.
  const both = await Promise.allSettled([
    packHistory(stored.base, source, start, git),
    writeFiles(stored, stored.work, `${source.common}/objects`, git),
  ]);
  for (const result of both) if (result.status === "rejected") throw result.reason;
  await copyObjects(stored, stored.work);
  publishOnce(stored.record, start.commit, "draft");
}

function makeBase(base: string, { objectFormat, shallow }: Source, { commit, branch, refs }: Start): void {
  makeGitDirectory(base, objectFormat);
  writeFileSync(`${base}/HEAD`, branch ? `ref: ${branch}\n` : `${commit}\n`, "latin1");
  writeFileSync(`${base}/packed-refs`, [...refs].map(([name, object]) => `${object} ${name}\n`).join(""), "latin1");
  if (shallow) writeFileSync(`${base}/shallow`, shallow);
  // It outranks a run's .gitattributes, which could pass text off as binary and so hide it from whoever reads the patch.
  writeFileSync(`${base}/info/attributes`, "* !diff\n");
}

/** A local clone would copy every object: stashes too, and a secret that was once staged. This takes what the refs reach. */
async function packHistory(base: string, source: Source, { commit, refs }: Start, git: GitOptions): Promise<void> {
  const objects = `${source.common}/objects`;
  const { exitCode, stderr } = await cagedGit({
    ...git,
    // Deltas that exist are kept, and no time goes into new ones.
    args: [
      "pack-objects",
      "--quiet",
      "--revs",
      "--delta-base-offset",
      "--window=0",
      "--compression=1",
      "objects/pack/pack",
    ],
    input: `${[commit, ...refs.values()].join("\n")}\n`,
    env: { GIT_DIR: base, ...borrowing(objects) },
    cwd: base,
    read: [objects],
    write: [base],
    timeoutMs: COPY_TIMEOUT_MS,
  });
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
