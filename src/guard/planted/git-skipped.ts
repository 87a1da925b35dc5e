import { constants, readdirSync } from "node:fs";
import { decodeName, fsPath, isWithin } from "../../core/base/names.js";
import { isBelow, isWithinAny, nameOf, outermost, parentOf } from "../../core/base/paths.js";
import { NAME, type Find } from "../../core/helper/walk.js";
import type { GitSetting } from "../../core/git/config-tree.js";
import { readGitConfig } from "../../core/policy/git/config.js";
import { commonDirectoryOf, gitDirectoriesOf } from "../../core/policy/git/pointers.js";
import type { Search } from "./search.js";

/** What `git init` and `git clone` write, none of which names a program or another place. */
const PLAIN_KEY =
  /^(?:index\.sparse|core\.(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|sparsecheckout\w*|autocrlf)|extensions\.(?:objectformat|refstorage|worktreeconfig|relativeworktrees)|user\.(?:name|email)|remote\..*\.(?:url|fetch|mirror|tagopt|promisor|partialclonefilter)|branch\..*\.(?:remote|merge)|submodule\.(?:.*\.)?(?:url|active))$/s;
const NESTING_LIMIT = 32;
const WHERE = "of a repository in a dependency tree, which git obeys there and through a gitlink";

/**
 * Lists the configs and hooks that the run left in trees which the survey skips. These are large, so one is searched only
 * if its first two levels have changed, or where a gitlink leads into it.
 */
export async function checkSkippedTrees(search: Search, finds: Find[], gitlinks: string[]): Promise<void> {
  const { disk } = search;
  const skipped = skippedAmong(search, finds);
  const linked = gitlinks.filter((path) => isWithinAny(path, skipped) && disk.trace(path).real === path);
  // probe git-dependency-planted: []
  const touched = skipped.filter((tree) => isChangedNearTop(search, tree));
  let roots = outermost([...touched, ...linked.filter((path) => disk.stat(path)?.isDirectory())]);
  for (let round = 0; roots.length > 0; round++) {
    if (round === NESTING_LIMIT) throw new Error(`${roots[0]} lies too deep to be searched.`);
    const inside = await search.walk(roots);
    for (const { path } of inside) {
      if (nameOf(path) === ".git") checkRepository(search, skipped, parentOf(path), false);
      else if (isBareHead(search, path)) checkRepository(search, skipped, parentOf(path), true);
    }
    roots = skippedAmong(search, inside);
  }
}

/** Whether git takes the directory of this file for a git directory, although it is not called `.git`. */
export function isBareHead({ disk }: Search, path: string): boolean {
  const directory = parentOf(path);
  if (nameOf(path) !== "HEAD" || nameOf(directory) === ".git") return false;
  const has = (name: string): boolean => disk.stat(`${directory}/${name}`) !== undefined;
  return has("commondir") || (has("objects") && has("refs"));
}

function skippedAmong({ guarded }: Search, finds: Find[]): string[] {
  const trees = finds.filter(({ flags, type }) => flags & NAME.skipped && type === "directory");
  return trees.map(({ path }) => path).filter((path) => !guarded.holeAround(path));
}

function isChangedNearTop(search: Search, tree: string): boolean {
  if (isNew(search, tree)) return true;
  // Such as a cache that root made: its mode was the same during the run.
  if (!search.disk.allows(tree, constants.R_OK)) return false;
  const entries = readdirSync(fsPath(tree), { withFileTypes: true, encoding: "buffer" });
  return entries.some((entry) => entry.isDirectory() && isNew(search, `${tree}/${decodeName(entry.name)}`));
}

function checkRepository(search: Search, skipped: string[], top: string, bare: boolean): void {
  const { disk, findings, guarded } = search;
  const { own, common } = bare ? { own: top, common: commonDirectoryOf(disk, top) } : gitDirectoriesOf(disk, top);
  const tree = skipped.find((each) => isBelow(top, each)) ?? top;
  const markers = bare ? [`${top}/HEAD`] : [`${top}/.git`, `${own}/commondir`];
  const arrived = markers.some((path) => wasPutThere(search, path, tree));
  const add = (path: string, reason: string): void => {
    const { real } = disk.trace(path);
    const changed = arrived || [path, real].some((each) => wasPutThere(search, each, tree));
    if (changed && !guarded.holeAround(real)) findings.add(path, reason);
  };
  for (const file of [`${common}/config`, `${own}/config.worktree`]) {
    const settings = readGitConfig(disk, file);
    const unread = settings.length === 0 && (disk.trace(file).stats?.size ?? 0) > 0;
    if (unread || !settings.every(isPlain)) add(file, `the config ${WHERE}`);
  }
  const hooks = disk.trace(`${common}/hooks`).real;
  if (disk.stat(hooks) && !disk.allows(hooks, constants.R_OK)) findings.gaps.add(`${hooks} cannot be searched.`);
  for (const name of disk.list(hooks)) if (!name.endsWith(".sample")) add(`${common}/hooks/${name}`, `a hook ${WHERE}`);
}

// `ext::` and its kin name a program, and a submodule's config names its checkout.
export function isPlain({ key, value }: GitSetting): boolean {
  return (PLAIN_KEY.test(key) && !value.includes("::")) || key === "core.worktree";
}

// Moving a directory sets its ctime, but neither its mtime nor the times of what is in it.
export function wasPutThere(search: Search, path: string, tree: string): boolean {
  if (isNew(search, path) && !search.disk.stat(path)?.isDirectory()) return true;
  for (let at = path; isWithin(at, tree); at = parentOf(at)) {
    const stats = search.disk.stat(at);
    if (stats && isNew(search, at) && stats.ctimeMs !== stats.mtimeMs) return true;
  }
  return false;
}

function isNew({ disk, sinceMs }: Search, path: string): boolean {
  return (disk.stat(path)?.ctimeMs ?? 0) >= sinceMs;
}
