import { configPath } from "../../../core/git/config-paths.js";
import { from, isWithinAny } from "../../../core/base/paths.js";
import type { GitSetting } from "../../../core/git/config-tree.js";
import { readRepositoryConfig, type Repository } from "../../../core/policy/git/repositories.js";
import type { Holes } from "../../../core/policy/holes.js";
import type { Site } from "../../../core/policy/site.js";
import type { Policy } from "../../../core/policy/policy.js";
import type { GitKeys } from "../shared/schema.js";
import { matcher } from "../shared/keys.js";

/** The git directories whose own config has git sign with a key that stays outside. */
export function signingRepositories({ site, holes, repositories }: Policy, keys: GitKeys): string[] {
  if (!site.settings.inherit.includes("git")) return [];
  const isSigning = matcher(keys.signing.keys);
  const signing = repositories.filter((repository) => {
    const { settings } = readRepositoryConfig(site, repository);
    return settings.some(({ key }) => isSigning(key)) && !hasKeyInside(site, holes, repository, settings);
  });
  return [...new Set(signing.map(({ common }) => common))];
}

/** The user may have given the run a key of its own. */
function hasKeyInside(site: Site, holes: Holes, { checkout, common }: Repository, settings: GitSetting[]): boolean {
  const { disk, keptHome = "/nonexistent" } = site;
  const last = (name: string): string | undefined => settings.findLast(({ key }) => key === name)?.value;
  if (last("gpg.format") !== "ssh") {
    return "GNUPGHOME" in site.settings.env.set || disk.list(`${keptHome}/.gnupg/private-keys-v1.d`).length > 0;
  }
  const file = configPath(last("user.signingkey") ?? "", keptHome).replace(/\.pub$/, "");
  const { real, stats } = disk.trace(from(checkout ?? common, file));
  return (
    stats?.isFile() === true &&
    !holes.isClosed(real) &&
    isWithinAny(real, [...site.lastingTrees, ...site.settings.read])
  );
}
