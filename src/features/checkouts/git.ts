import { mkdirSync, writeFileSync } from "node:fs";
import type { GitRequest } from "../../core/enforce/caged-git.js";
import { formatGitConfig } from "../../core/git/config-file.js";

/** What every git command of one cage gets. */
export type GitOptions = Pick<GitRequest, "helper" | "hostEnv">;

/** Copying a large repository takes minutes. */
export const COPY_TIMEOUT_MS: number = 30 * 60_000;

/** An empty repository with runcage's own config. `git init` would cost a process, and in its cage it sees no file modes. */
export function makeGitDirectory(path: string, extensions: Record<string, string>): void {
  for (const name of ["objects/pack", "refs/heads", "refs/tags", "hooks", "info"])
    mkdirSync(`${path}/${name}`, { recursive: true });
  writeFileSync(`${path}/config`, configText(extensions));
}

export function configText(extensions: Record<string, string>): string {
  const version = Object.keys(extensions).length > 0 ? "1" : "0";
  const settings = { "core.repositoryformatversion": version, "core.filemode": "true", ...extensions };
  return formatGitConfig(Object.entries(settings).map(([key, value]) => ({ key, value })));
}

/** Lets one command read another repository's objects, and leaves no trace of that. Quoted, since a colon parts the list. */
export function borrowing(objects: string): Record<string, string> {
  return { GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${objects.replace(/["\\]/g, "\\$&")}"` };
}
