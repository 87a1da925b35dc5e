import { from } from "../../base/paths.js";
import { GitRepository, type GitProgram, type GitRunner } from "../../git/repository.js";
import type { Disk } from "../disk.js";
import type { Site } from "../site.js";
import { findCommand, programPaths } from "../toolchains.js";
import { readWithIncludes } from "./config.js";

const TIMEOUT_MS = 20_000;
const ALTERNATES_LIMIT = 16;

/**
 * A git that can read a git directory and what that relies on, and none of the checkout. `own` differs from `common` for
 * a linked worktree. Paths on its command line are taken literally.
 */
export function openGitDirectory(
  runner: GitRunner,
  { disk, homeRoot }: { disk: Disk; homeRoot: string },
  { own, common }: { own: string; common: string },
): GitRepository {
  const included = readWithIncludes(disk, [`${common}/config`, `${own}/config.worktree`], homeRoot).files;
  const traces = [...included, ...objectStores(disk, common)].map((path) => disk.trace(path));
  const reliedOn = traces.filter(({ stats }) => stats).map(({ real }) => real);
  return new GitRepository(runner, {
    cwd: own,
    read: [...new Set([own, common, ...reliedOn])],
    env: { GIT_DIR: own, GIT_LITERAL_PATHSPECS: "1" },
    timeoutMs: TIMEOUT_MS,
  });
}

/**
 * The git on the user's PATH, for `gitRunner`: it may know formats that the system's does not, such as reftable.
 * Undefined if there is none, or if a run could have left it there.
 */
export function usersGit(site: Site): GitProgram | undefined {
  const searchPath = (site.settings.hostEnv.PATH ?? "").split(":").filter((directory) => directory.startsWith("/"));
  const found = findCommand(site, "git", searchPath, "/");
  const files = found ? programPaths(site, found, searchPath) : [];
  const [path] = files;
  return path === undefined || site.mayBeLeftByRun(path) ? undefined : { path, files };
}

/** The repository's own objects, and those that it borrows from others. */
function objectStores(disk: Disk, common: string): string[] {
  const stores = [`${common}/objects`];
  for (let at = 0; at < stores.length && at < ALTERNATES_LIMIT; at++) {
    const store = stores[at] as string;
    const lines = disk.text(`${store}/info/alternates`)?.split("\n", ALTERNATES_LIMIT) ?? [];
    stores.push(...lines.filter((line) => /^[^#]/.test(line)).map((line) => from(store, line)));
  }
  return stores;
}
