import { constants, copyFileSync, existsSync, readdirSync, renameSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { cagedGitOutput } from "../../core/enforce/caged-git.js";
import { removeIfThere } from "./dispose.js";
import { borrowing, COPY_TIMEOUT_MS, makeGitDirectory, type GitOptions } from "./git.js";
import { baseCommitOf, type Stored } from "./store.js";
import { whileUsing } from "./uses.js";

/** Builds a new workspace from the base and puts it in the old one's place. Nothing in the old one is read. */
export function resetCheckout(stored: Stored, git: GitOptions): Promise<void> {
  return whileUsing(stored, "alone", async () => {
    baseCommitOf(stored);
    const [next, old] = [`${stored.directory}/next`, `${stored.directory}/old`];
    for (const leftover of [next, old]) await removeIfThere(leftover);
    await writeFiles(stored, next, `${stored.base}/objects`, git);
    await copyObjects(stored, next);
    if (existsSync(stored.work)) renameSync(stored.work, old);
    await removeIfThere(stored.homes);
    renameSync(next, stored.work);
    await removeIfThere(old);
  });
}

/** Makes `work` a repository with the base's refs and files, whose content is read from `objects`. */
export async function writeFiles({ base }: Stored, work: string, objects: string, git: GitOptions): Promise<void> {
  const own = `${work}/.git`;
  makeGitDirectory(own, {});
  for (const name of ["config", "HEAD", "packed-refs", "shallow"])
    if (existsSync(`${base}/${name}`)) copyFileSync(`${base}/${name}`, `${own}/${name}`);
  await cagedGitOutput({
    ...git,
    args: ["read-tree", "--reset", "-u", "HEAD"],
    env: { GIT_DIR: own, GIT_WORK_TREE: work, ...borrowing(objects) },
    cwd: work,
    read: [objects],
    write: [work],
    timeoutMs: COPY_TIMEOUT_MS,
  });
  // With the files' times from it, a diff reads only those that a run has touched.
  copyFileSync(`${own}/index`, `${base}/index`);
}

/** Copies, since a run could write through a hard link. */
export async function copyObjects({ base }: Stored, work: string): Promise<void> {
  for (const name of readdirSync(`${base}/objects/pack`))
    await copyFile(`${base}/objects/pack/${name}`, `${work}/.git/objects/pack/${name}`, constants.COPYFILE_FICLONE);
}
