// `git clone` and `git submodule add` leave a config. It is no news if it names only remotes, in a directory that is all the run's.
import { from, isBelow } from "../../core/base/paths.js";
import { NAME, type Find } from "../../core/helper/walk.js";
import { readGitConfig } from "../../core/policy/git/config.js";
import { redirectsGit } from "./git-files.js";
import { isPlain } from "./git-skipped.js";
import { leadsStraight } from "./new-worktrees.js";
import type { GitChange, Search } from "./search.js";

/** The config and the `.git` file of such a repository. Its hooks, links and unfinished work are checked like any other's. */
export function plainFilesOf(search: Search, change: GitChange, finds: Find[]): string[] {
  const { before, after, common, checkout } = change;
  if (!checkout || !after.whole || common !== after.directory) return [];
  const config = `${common}/config`;
  // probe new-clone-is-plain: false
  if (!isPlainConfig(search, config, common, checkout)) return [];
  // A job may write the config of its own checkout, as `git submodule update --init` does.
  if (checkout === search.site.roots.checkout?.path) return [config];
  if (before) return [];
  // A gitlink could lead into a tree that is not searched.
  if (finds.some(({ path, flags }) => flags & NAME.skipped && isBelow(path, checkout))) return [];
  if ([...after.files.keys()].some(redirectsGit) || !holdsOnlyNewFiles(search, checkout)) return [];
  const dotGit = `${checkout}/.git`;
  if (dotGit === common) return [config];
  return leadsStraight(search, dotGit, common) ? [config, dotGit] : [];
}

/** Around the user's files, it would take the place of their repository. A file system without birth times gives 0. */
function holdsOnlyNewFiles({ disk, sinceMs }: Search, checkout: string): boolean {
  const births = disk.list(checkout).map((name) => disk.stat(`${checkout}/${name}`)?.birthtimeMs ?? 0);
  return births.length > 0 && births.every((birth) => birth >= sinceMs);
}

function isPlainConfig({ disk }: Search, config: string, common: string, checkout: string): boolean {
  const leadsHome = (worktree: string): boolean => {
    const { real, links } = disk.trace(from(common, worktree));
    return real === checkout && links.length === 0;
  };
  const settings = disk.trace(config).links.length === 0 ? readGitConfig(disk, config) : [];
  const arePlain = settings.every((each) => (each.key === "core.worktree" ? leadsHome(each.value) : isPlain(each)));
  return settings.length > 0 && arePlain;
}
