import { CageError } from "../../base/errors.js";
import { pathsOf } from "../data.js";
import { childOf, expandHome, from, isWithinAny } from "../../base/paths.js";
import type { Survey } from "../survey-state.js";
import { holdsToken, readWithIncludes, type GitSetting } from "./config.js";
import { gitDirectoriesOf, pointerText } from "./pointers.js";

/** A file or directory that something outside will run or obey. */
export interface StartupPath {
  path: string;
  rule: string;
}

/** A repository found in a granted tree; a bare one has no checkout. */
export interface Repository {
  checkout?: string;
  own: string;
  common: string;
}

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

export function repositoryAt(survey: Survey, checkout: string): Repository {
  return { checkout, ...gitDirectoriesOf(survey.disk, checkout) };
}

/** The user's own git settings. */
export function readGlobalGitConfig({ disk, settings }: Survey): ReturnType<typeof readWithIncludes> {
  const { homeRoot, hostEnv } = settings;
  const usual = [`${hostEnv.XDG_CONFIG_HOME || `${homeRoot}/.config`}/git/config`, `${homeRoot}/.gitconfig`];
  const files = hostEnv.GIT_CONFIG_GLOBAL ? [hostEnv.GIT_CONFIG_GLOBAL] : usual;
  return readWithIncludes(
    disk,
    files.map((file) => from(settings.cwd, file)),
    homeRoot,
  );
}

/** All that makes git run something in this repository, its worktrees and its submodules, whether it exists or not. */
export function gitStartupPaths(
  survey: Survey,
  { checkout, own, common }: Repository,
  global: GitSetting[],
): StartupPath[] {
  const { disk } = survey;
  const config = (path: string): StartupPath => ({ path, rule: "git-config" });
  const paths: StartupPath[] = [];
  if (checkout && !disk.trace(`${checkout}/.git`).stats?.isDirectory()) paths.push(config(`${checkout}/.git`));
  if (!disk.stat(own)) return paths;
  // Spelt as git will spell them, so that every link on the way is protected too.
  const spelt = checkout ? (pointerText(disk, `${checkout}/.git`) ?? `${checkout}/.git`) : own;
  const shared = pointerText(disk, `${spelt}/commondir`);
  const directories = [spelt, ...(shared ? [shared] : []), ...nestedGitDirectories(survey, common, paths)];
  for (const directory of directories) {
    paths.push(...pathsOf(survey.data.startup.git).map((name) => config(`${directory}/${name}`)));
    paths.push({ path: `${directory}/hooks`, rule: "git-hooks" });
  }
  const local = readRepositoryConfig(survey, { own, common });
  paths.push(...local.files.map(config));
  for (const { key, value } of [...global, ...local.settings]) {
    const path = from(checkout ?? common, expandHome(value, survey.settings.homeRoot));
    if (key === "core.fsmonitor" && value.includes("/")) paths.push({ path, rule: "git-hooks" });
    if (key !== "core.hookspath") continue;
    const hooks = survey.holdsTree(disk.trace(path).real) ? HOOKS.map((name) => childOf(path, name)) : [path];
    paths.push(...hooks.map((hook) => ({ path: hook, rule: "git-hooks" })));
  }
  return paths;
}

/** git must read its config, so a token there cannot be closed without breaking git. */
export function checkForToken(survey: Survey, repository: Repository): void {
  const settings = readRepositoryConfig(survey, repository).settings.filter(holdsToken);
  for (const file of new Set(settings.map((setting) => setting.file))) {
    const remedy = "Take it out and use a credential helper; with actions/checkout, set `persist-credentials: false`.";
    if (survey.settings.profile === "project") {
      survey.warn("GIT_TOKEN", `${file} holds a token, which can be read inside the cage. ${remedy}`);
    } else if (isWithinAny(repository.common, survey.trees)) {
      throw new CageError(
        "WORKSPACE_INVALID",
        `${file} holds a token, which the run could read through git. ${remedy}`,
      );
    } else {
      survey.addFound(file, "secret", "git-token");
      survey.warn("GIT_TOKEN", `${file} holds a token, so it is closed and git will not work there. ${remedy}`);
    }
  }
}

function readRepositoryConfig(
  { disk, settings }: Survey,
  { own, common }: Repository,
): ReturnType<typeof readWithIncludes> {
  return readWithIncludes(disk, [`${common}/config`, `${own}/config.worktree`], settings.homeRoot);
}

// A submodule's name may hold slashes. Its directory is known by its config, the one thing that a run cannot take away.
function nestedGitDirectories({ disk }: Survey, common: string, paths: StartupPath[]): string[] {
  const inside = (directory: string): string[] => disk.list(directory).map((name) => `${directory}/${name}`);
  const found = inside(`${common}/worktrees`);
  const pending = [common, ...found].flatMap((directory) => inside(`${directory}/modules`));
  for (const directory of pending) {
    if (pending.length + found.length > MODULE_LIMIT) {
      paths.push(...["modules", "worktrees"].map((name) => ({ path: `${common}/${name}`, rule: "git-config" })));
      return [];
    }
    if (!disk.stat(directory)?.isDirectory()) continue;
    const isModule = disk.stat(`${directory}/config`)?.isDirectory() === false;
    if (isModule) found.push(directory, ...inside(`${directory}/worktrees`));
    pending.push(...inside(isModule ? `${directory}/modules` : directory));
  }
  return found;
}
