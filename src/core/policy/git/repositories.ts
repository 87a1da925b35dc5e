import { readStart } from "../../fs/read.js";
import type { Find } from "../../helper/walk.js";
import { close, join, protectFound, type Found } from "../found.js";
import type { RuleName } from "../rules.js";
import { pathsOf } from "../data.js";
import { childOf, expandHome, from, nameOf, parentOf } from "../../base/paths.js";
import { parseGitConfig } from "../../git/config-file.js";
import { readingsOf } from "../../git/config-paths.js";
import { isMadeByRun, MADE_BY_RUN } from "../../config/made-by-run.js";
import type { Site } from "../site.js";
import { unreadWarning } from "../whole-text.js";
import type { GitSetting } from "../../git/config-tree.js";
import { holdsToken, readWithIncludes, type LoadedGitConfig } from "./config.js";
import { gitDirectoriesOf, pointerText } from "./pointers.js";
import { programsNamedBy } from "./programs.js";

/** A file or directory that something outside will run or obey. */
export interface StartupPath {
  path: string;
  rule: RuleName;
  /** Whether it is replaced by way of a lock file. By default, if it is a file. */
  locked?: boolean;
  /** It stays writable, and is listed as planted if a run changes it. */
  watched?: boolean;
  /** For what git runs: the directory in which it does. */
  startsIn?: string;
  /** The start-up file that sources or runs it. */
  loadedBy?: string;
}

/** A repository found in a granted tree; a bare one has no checkout. */
export interface Repository {
  checkout?: string;
  own: string;
  common: string;
}

const CONFIG_START = 65536;
const MODULE_LIMIT = 1000;
const HOOKS = [
  "applypatch-msg",
  "pre-applypatch",
  "post-applypatch",
  "pre-commit",
  "pre-merge-commit",
  "prepare-commit-msg",
  "commit-msg",
  "post-commit",
  "pre-rebase",
  "post-checkout",
  "post-merge",
  "pre-push",
  "reference-transaction",
  "pre-auto-gc",
  "post-rewrite",
  "post-index-change",
];

export function repositoryAt(site: Site, checkout: string): Repository {
  return { checkout, ...gitDirectoriesOf(site.disk, checkout) };
}

export function repositoriesAmong(site: Site, finds: Find[]): Repository[] {
  const checkouts = finds.flatMap(({ path }) => (nameOf(path) === ".git" ? parentOf(path) : []));
  const bare = finds.flatMap(({ path }) => (marksGitDirectory(site, path) ? parentOf(path) : []));
  return [
    ...checkouts.map((checkout) => repositoryAt(site, checkout)),
    ...[...new Set(bare)].map((directory) => ({ own: directory, common: directory })),
  ];
}

/** The name under which git writes a file before it renames it. git follows links first. */
export function lockOf({ disk }: Site, path: string): string {
  return `${disk.trace(path).real}.lock`;
}

/** The holes among the user's own git config files. */
export function userGitFiles(site: Site, { files, settings, unread }: LoadedGitConfig): Found {
  const locks = files.map((file) => lockOf(site, file)).filter((lock) => site.isWritableByRuns(lock));
  const kept = site.settings.protectStartup ? [...files, ...locks] : [];
  return join([
    ...kept.map((file) => protectFound(site, file, "git-config")),
    unreadWarning(unread, "the hooks and tokens that git's config names"),
    // A setting from the environment is in no file.
    ...settings
      .filter((setting) => files.includes(setting.file) && holdsToken(setting))
      .map(({ file }) => close(site, file, "git-token")),
  ]);
}

/** All that makes git run something in this repository, its worktrees and its submodules, whether it exists or not. */
export function gitStartupPaths(
  site: Site,
  { checkout, own, common }: Repository,
  global: GitSetting[],
): StartupPath[] {
  const { disk } = site;
  const config = (path: string): StartupPath => ({ path, rule: "git-config", locked: true });
  const paths: StartupPath[] = [];
  const isUnborn = checkout !== undefined && mayBecomeRepository(site, checkout);
  if (checkout && !isUnborn && !disk.trace(`${checkout}/.git`).stats?.isDirectory()) {
    // probe git-file-protected: remove
    paths.push({ path: `${checkout}/.git`, rule: "git-config", locked: false });
  }
  if (checkout && (isUnborn ? hasSubdirectory(site, checkout) : isMadeByRun(checkout))) {
    paths.push({ path: `${checkout}/.git/${MADE_BY_RUN}`, rule: "git-config", locked: false });
  }
  if (!isUnborn && !disk.stat(own)) return paths;
  // Spelt as git will spell them, so that every link on the way is protected too.
  const spelt = checkout ? (pointerText(disk, `${checkout}/.git`) ?? `${checkout}/.git`) : own;
  const shared = pointerText(disk, `${spelt}/commondir`);
  const directories = [spelt, ...(shared ? [shared] : []), ...nestedGitDirectories(site, common, paths)];
  for (const directory of directories) {
    // probe git-config-protected: remove
    paths.push(...pathsOf(site.data.startup.git).map((name) => config(`${directory}/${name}`)));
    // probe git-hooks-protected: remove
    paths.push({ path: `${directory}/hooks`, rule: "git-hooks", startsIn: checkout ?? common });
  }
  const local = readRepositoryConfig(site, { own, common });
  // probe git-config-protected: remove
  paths.push(...local.files.map(config));
  const settings = [...global, ...local.settings].flatMap((setting) =>
    readingsOf(setting.value).map((value) => ({ ...setting, value })),
  );
  const startsIn = checkout ?? common;
  // probe hooks-path-protected: []
  const hooksPaths = settings.filter(({ key }) => key === "core.hookspath");
  for (const { value } of hooksPaths) {
    const path = from(startsIn, expandHome(value, site.settings.homeRoot));
    const hooks = site.holdsTree(disk.trace(path).real) ? HOOKS.map((name) => childOf(path, name)) : [path];
    paths.push(...hooks.map((hook): StartupPath => ({ path: hook, rule: "git-hooks", startsIn })));
  }
  return [...paths, ...programsNamedBy(site, settings, startsIn)];
}

export function readRepositoryConfig({ disk, settings }: Site, { own, common }: Repository): LoadedGitConfig {
  return readWithIncludes(disk, [`${common}/config`, `${own}/config.worktree`], settings.homeRoot);
}

/** A `.git` hides a repository above it. So a run may make one only at the top of a workspace that has none around it. */
function mayBecomeRepository({ disk, roots, settings }: Site, checkout: string): boolean {
  if (checkout !== roots.workspace) return false;
  for (let at = checkout; at !== "/" && at !== settings.homeRoot; at = parentOf(at)) {
    if (disk.stat(`${at}/.git`)) return false;
  }
  return true;
}

/** A `.git` would become the workspace of later runs in it. */
function hasSubdirectory({ disk }: Site, checkout: string): boolean {
  return disk.list(checkout).some((name) => !name.startsWith(".") && disk.stat(`${checkout}/${name}`)?.isDirectory());
}

// A run can take away HEAD or the objects for a while, but not the config, which is protected.
function marksGitDirectory({ disk }: Site, path: string): boolean {
  const [name, directory] = [nameOf(path), parentOf(path)];
  if (nameOf(directory) === ".git") return false;
  if (name === "HEAD") return disk.stat(`${directory}/objects`) !== undefined;
  // git writes that setting first, and only the start is read, so that no growth of the file can hide it.
  // probe bare-known-by-config: undefined
  const start = name === "config" ? readStart(disk.trace(path).real, CONFIG_START) : undefined;
  return parseGitConfig(start?.toString() ?? "").entries.some(({ key }) => key === "core.repositoryformatversion");
}

// A submodule's name may hold slashes. Its directory is known by its config, the one thing that a run cannot take away.
function nestedGitDirectories({ disk }: Site, common: string, paths: StartupPath[]): string[] {
  const inside = (directory: string): string[] => disk.list(directory).map((name) => `${directory}/${name}`);
  const found = inside(`${common}/worktrees`);
  const pending = [common, ...found].flatMap((directory) => inside(`${directory}/modules`));
  for (const directory of pending) {
    if (pending.length + found.length > MODULE_LIMIT) {
      paths.push(
        ...["modules", "worktrees"].map((name): StartupPath => ({ path: `${common}/${name}`, rule: "git-config" })),
      );
      return [];
    }
    if (!disk.stat(directory)?.isDirectory()) continue;
    const isModule = disk.stat(`${directory}/config`)?.isDirectory() === false;
    if (isModule) found.push(directory, ...inside(`${directory}/worktrees`));
    pending.push(...inside(isModule ? `${directory}/modules` : directory));
  }
  return found;
}
