import { constants, copyFileSync, existsSync, readdirSync, renameSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { GitRepository, type GitRunner } from "../../core/git/repository.js";
import { borrowing, makeGitDirectory } from "../../core/git/scratch.js";
import { removeTree } from "../../core/state/remove-tree.js";
import type { StoredCheckout } from "./store.js";

/** Copying a large repository takes minutes. */
export const COPY_TIMEOUT_MS: number = 30 * 60_000;

/** Builds a new workspace from the base. Nothing in the old one is read, and it goes first, since it may fill the disk. */
export function resetCheckout(stored: StoredCheckout, runner: GitRunner): Promise<void> {
  return stored.whileUsing("exclusive", async () => {
    // This throws unless the checkout is whole.
    stored.baseCommit();
    const next = `${stored.directory}/next`;
    const old = `${stored.directory}/old`;
    for (const leftover of [next, old]) await removeTree(leftover);
    // No run or patch must meet a workspace that is half removed or half made.
    if (existsSync(stored.work)) renameSync(stored.work, old);
    for (const tree of [old, stored.homes, stored.mark]) await removeTree(tree);
    await writeFiles(stored, next, `${stored.base}/objects`, runner);
    await copyObjects(stored, next);
    renameSync(next, stored.work);
  });
}

/** Makes `work` a repository with the base's refs and files, whose content is read from `objects`. */
export async function writeFiles(
  { base }: StoredCheckout,
  work: string,
  objects: string,
  runner: GitRunner,
): Promise<void> {
  const own = `${work}/.git`;
  makeGitDirectory(own);
  for (const name of ["config", "HEAD", "packed-refs", "shallow"]) {
    if (existsSync(`${base}/${name}`)) copyFileSync(`${base}/${name}`, `${own}/${name}`);
  }
  const git = new GitRepository(runner, {
    cwd: work,
    read: [objects],
    write: [work],
    env: { GIT_DIR: own, GIT_WORK_TREE: work, ...borrowing(objects) },
    timeoutMs: COPY_TIMEOUT_MS,
  });
  await git.output(["read-tree", "--reset", "-u", "HEAD"]);
  // With the files' times from it, a diff reads only those that a run has touched.
  copyFileSync(`${own}/index`, `${base}/index`);
}

/** Copies, since a run could write through a hard link. */
export async function copyObjects({ base }: StoredCheckout, work: string): Promise<void> {
  for (const name of readdirSync(`${base}/objects/pack`)) {
    await copyFile(`${base}/objects/pack/${name}`, `${work}/.git/objects/pack/${name}`, constants.COPYFILE_FICLONE);
  }
}
