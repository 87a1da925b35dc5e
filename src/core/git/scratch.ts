// Repositories that runcage makes itself, so that git obeys no config of a run's.
import { mkdirSync, writeFileSync } from "node:fs";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { formatGitConfig } from "./config-file.js";
import { GitRepository, type GitRunner } from "./repository.js";

/** Gives `work` an empty repository, which git can write, and the directory of its files. Both are removed afterwards. */
export function withScratchRepository<Result>(
  runner: GitRunner,
  work: (git: GitRepository, directory: string) => Promise<Result>,
): Promise<Result> {
  return withScratchDirectory((directory) => {
    makeGitDirectory(`${directory}/.git`);
    const env = { GIT_DIR: `${directory}/.git`, GIT_WORK_TREE: directory };
    return work(new GitRepository(runner, { cwd: directory, write: [directory], env }), directory);
  });
}

/** A private directory in which git can be shown files, such as an older index. */
export async function withScratchDirectory<Result>(work: (directory: string) => Promise<Result>): Promise<Result> {
  const directory = await mkdtemp(`${await realpath(tmpdir())}/runcage-git-`);
  try {
    return await work(directory);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

/** An empty repository. `git init` would cost a process, and in its cage it sees no file modes. */
export function makeGitDirectory(path: string, extensions: Record<string, string> = {}): void {
  for (const name of ["objects/pack", "refs/heads", "refs/tags", "hooks", "info"]) {
    mkdirSync(`${path}/${name}`, { recursive: true });
  }
  writeFileSync(`${path}/HEAD`, "ref: refs/heads/main\n");
  writeFileSync(`${path}/config`, minimalConfig(extensions));
}

/** `extensions` are settings such as `extensions.objectformat`. */
export function minimalConfig(extensions: Record<string, string>): string {
  const version = Object.keys(extensions).length > 0 ? "1" : "0";
  const settings = { "core.repositoryformatversion": version, "core.filemode": "true", ...extensions };
  return formatGitConfig(Object.entries(settings).map(([key, value]) => ({ key, value })));
}

/** Lets one command read another repository's objects, and leaves no trace of that. Quoted, since a colon parts the list. */
export function borrowing(...objects: string[]): Record<string, string> {
  const quoted = objects.map((directory) => `"${directory.replace(/["\\]/g, "\\$&")}"`);
  return { GIT_ALTERNATE_OBJECT_DIRECTORIES: quoted.join(":") };
}
