import type { Warning } from "../../../core/contract/errors.js";
import { from, isBelow, isWithinAny } from "../../../core/base/paths.js";
import type { GitEntry } from "../../../core/git/config-file.js";
import type { CarriedGit } from "./carry.js";
import { readRepositoryConfig } from "../../../core/policy/git/repositories.js";
import { defaultSmudges, requiredFilters, withRequiredFilters } from "./guards.js";
import { signingRepositories } from "./signing.js";
import { entriesIn, type GitSource } from "../../../core/policy/git/user-sources.js";
import { leftOutWarning } from "../shared/left-out.js";
import type { Site } from "../../../core/policy/site.js";
import type { Policy } from "../../../core/policy/policy.js";
import type { GitKeys } from "../shared/schema.js";

/** What git inside the cage gets of the user's own settings. */
export interface GitDefaults {
  items: GitSource["items"];
  /** For each ignore file that they name, its patterns and the workspace's secrets, which `git add -A` would fail on. */
  excludes: Map<string, string>;
  /** The git directories whose own setting to sign is overruled. */
  signing: string[];
  /** The places below `~` that repositories take hooks or settings from. */
  namedInHome: string[];
  warnings: Warning[];
}

const EXCLUDES = "core.excludesfile";
const IN_HOME = /^~\/((?!.*\.\.)[^/].*?)\/*$/;

export function gitDefaults(policy: Policy, keys: GitKeys, carried: CarriedGit): GitDefaults {
  const { site, holes } = policy;
  const { workspace } = site.roots;
  const secrets = holes.all.filter(
    ({ kind, path }) => kind === "secret" && isWithinAny(path, site.workspaces) && site.disk.stat(path),
  );
  const closed = ignorePatterns(
    site,
    secrets.map(({ path }) => path),
  );
  const configs = policy.repositories.map((repository) => readRepositoryConfig(site, repository));
  const local = configs.flatMap(({ settings }) => settings);
  const hooks = local.flatMap(({ key, value }) => (key === "core.hookspath" ? (IN_HOME.exec(value)?.[1] ?? []) : []));
  // Also without a file of the user's, and without a secret: one may appear during the run.
  const items = [...(workspace ? [{ key: EXCLUDES, value: "" }] : []), ...withFiltersGuarded(local, carried.items)];
  const files = entriesIn(items).flatMap(({ key, value = "" }) => (key === EXCLUDES ? value : []));
  const excludes = new Map<string, string>();
  const leftOut: string[] = [];
  for (const file of files) {
    const trusted = file.startsWith("/") ? site.trustedTrace(file)?.real : undefined;
    const { real, stats } = site.disk.trace(from(workspace ?? "/", file));
    const isOpen = !holes.isClosed(real) && (trusted !== undefined || isWithinAny(real, site.trees));
    // git itself reads one in a writable tree, unless that would cost the patterns for the secrets.
    if (!trusted && stats?.isFile() && isOpen && closed.length === 0) continue;
    if (!trusted && stats?.isFile()) leftOut.push(`${file} could have been written by a run`);
    const own = trusted && isOpen ? site.disk.text(trusted) : undefined;
    excludes.set(file, [...(own ? [own] : []), ...new Set(closed)].join("\n"));
  }
  return {
    items,
    excludes,
    signing: signingRepositories(policy, keys),
    namedInHome: [
      ...hooks,
      ...includedFromHome(
        site,
        configs.flatMap(({ files }) => files),
      ),
    ],
    warnings: [
      ...carried.warnings,
      ...leftOutWarning("ignore patterns", leftOut, "Move it out of the writable trees."),
    ],
  };
}

function includedFromHome({ settings: { homeRoot }, trees, disk }: Site, files: string[]): string[] {
  const inHome = files.filter((file) => isBelow(file, homeRoot) && !isWithinAny(file, trees) && disk.stat(file));
  return inHome.flatMap((file) => IN_HOME.exec(`~${file.slice(homeRoot.length)}`)?.[1] ?? []);
}

/** The user's filters and those of the repositories, whose programs may be out of the run's reach too. */
function withFiltersGuarded(local: GitEntry[], items: GitSource["items"]): GitSource["items"] {
  return [...defaultSmudges([...entriesIn(items), ...local]), ...withRequiredFilters(items), ...requiredFilters(local)];
}

/** For those of the paths that are in a workspace. */
export function ignorePatterns({ workspaces }: Site, paths: string[]): string[] {
  return workspaces.flatMap((workspace) =>
    paths.flatMap((path) => (isBelow(path, workspace) ? asPattern(path.slice(workspace.length)) : [])),
  );
}

function asPattern(path: string): string {
  return path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?");
}
