import { constants } from "node:fs";
import { from } from "../../core/base/paths.js";
import type { GitSetting } from "../../core/git/config-tree.js";
import {
  gitStartupPaths,
  readRepositoryConfig,
  repositoryAt,
  type Repository,
} from "../../core/policy/git/repositories.js";
import { readUserGitConfig } from "../../core/policy/git/user-config.js";
import type { Holes } from "../../core/policy/holes.js";
import type { Site } from "../../core/policy/site.js";
import { gitlinksIn, readIndex } from "../files/index.js";
import { isPlain } from "../planted/git-skipped.js";

const REPOSITORY_LIMIT = 1000;

/** A file outside the holes that may make git run something in this checkout, or in one that its gitlinks lead to. */
export function whatGitWouldRun(site: Site, holes: Holes, top: string): string | undefined {
  const { disk } = site;
  const global = readUserGitConfig(site).settings;
  const isOpen = (path: string): boolean => {
    const { real, links } = disk.trace(path);
    return [real, ...links.map((link) => link.path)].some((each) => site.isWritableByRuns(each) && !holes.around(each));
  };
  const checkouts = new Set([top]);
  for (const checkout of checkouts) {
    if (!disk.trace(`${checkout}/.git`).stats) continue;
    const repository = repositoryAt(site, checkout);
    // Places such as /tmp are in no tree, and a run can write there all the same.
    if (![repository.own, repository.common].every((each) => site.isWritableByRuns(each))) return `${checkout}/.git`;
    const file = [...doubtfulConfigs(site, checkout, repository), ...hooksOf(site, repository, global)].find(isOpen);
    if (file) return file;
    const path = `${repository.own}/index`;
    const index = readIndex(path);
    if (checkouts.size > REPOSITORY_LIMIT || (!index && disk.stat(path))) return path;
    for (const { name } of index ? gitlinksIn(index) : []) checkouts.add(disk.trace(`${checkout}/${name}`).real);
  }
  return undefined;
}

function doubtfulConfigs(site: Site, checkout: string, repository: Repository): string[] {
  const { settings, unread } = readRepositoryConfig(site, repository);
  const leadsElsewhere = ({ key, value }: GitSetting): boolean =>
    key === "core.worktree" && site.disk.trace(from(repository.own, value)).real !== checkout;
  const doubtful = settings.filter((setting) => !isPlain(setting) || leadsElsewhere(setting));
  return [...doubtful.map(({ file }) => file), ...(unread.length > 0 ? [`${repository.common}/config`] : [])];
}

/** With the programs in this checkout that the user's own config names. */
function hooksOf(site: Site, repository: Repository, global: GitSetting[]): string[] {
  const { disk } = site;
  const paths = gitStartupPaths(site, repository, global).filter(
    ({ rule, watched }) => rule !== "git-config" && !watched,
  );
  return paths.flatMap(({ path }) => {
    const { real, stats } = disk.trace(path);
    if (!stats) return [];
    if (!stats.isDirectory() || !disk.allows(real, constants.R_OK)) return [path];
    return disk.list(real).flatMap((name) => (name.endsWith(".sample") ? [] : `${real}/${name}`));
  });
}
