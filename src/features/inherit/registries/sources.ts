import { childOf, isWithinAny, nameOf, parentOf } from "../../../core/base/paths.js";
import type { Holes } from "../../../core/policy/holes.js";
import type { Site } from "../../../core/policy/site.js";
import { matcher } from "../shared/keys.js";
import type { PackageManager } from "../shared/schema.js";

/** A file of a package manager's that the run would not find. */
export interface SettingsFile {
  path: string;
  /** Where the run finds its settings, below its HOME. */
  copy: string;
  /** The variable that names it. */
  variable?: string;
}

export interface RegistrySources {
  manager: PackageManager;
  /** The lowest rank first. */
  files: SettingsFile[];
  variables: [string, string][];
}

/** For the copies of files that a variable names. */
const NAMED_COPIES = ".runcage-settings";

/** Those managers that have settings. Reads no file, so that a start with none of them stays quick. */
export function registrySources(site: Site, holes: Holes, registries: PackageManager[]): RegistrySources[] {
  const patterns = registries.flatMap(({ variables = [], namedBy = [] }) => [...variables, ...namedBy]);
  const set = usersVariables(
    site,
    patterns.filter((pattern) => !pattern.startsWith("!")),
  );
  const all = registries.map((manager): RegistrySources => {
    const among = (names: string[] = []): [string, string][] => {
      const matches = set.length > 0 ? matcher(names) : () => false;
      return set.filter(([name]) => matches(name));
    };
    // Anything else, such as /dev/null, means the same inside.
    const named = among(manager.namedBy).filter(([, path]) => path.startsWith("/") && path !== "/dev/null");
    const files = [
      ...(manager.files ?? []).flatMap((file) => userFiles(site, file)),
      ...named.map(([variable, path]) => ({ path, copy: `${NAMED_COPIES}/${variable}/${nameOf(path)}`, variable })),
      ...closedProjectFiles(site, holes, manager),
    ];
    const variables = new Map([...among(manager.variables), ...among(manager.namedBy)]);
    for (const [name] of named) variables.delete(name);
    return { manager, files, variables: [...variables] };
  });
  return all.filter(({ files, variables }) => files.length + variables.length > 0);
}

/** Not those that the config decides on, or whose key the proxy adds. */
export function usersVariables({ settings }: Site, patterns: string[]): [string, string][] {
  const { hostEnv, env, inject, git, codex } = settings;
  const keys = [...inject.map(({ keyEnv }) => keyEnv), ...git.map(({ tokenEnv }) => tokenEnv), codex?.apiKeyEnv];
  const decided = [...env.pass, ...Object.keys(env.set), ...keys];
  const matches = matcher(patterns);
  return Object.entries(hostEnv).filter(([name]) => matches(name) && !decided.includes(name));
}

/** Why nothing of a file may be copied. Most are closed by their place, which is what the copy is for. */
export function whyNotCopied(site: Site, holes: Holes, path: string): string | undefined {
  const { real, stats, links } = site.disk.trace(path);
  // A link could be a run's way to have another file read.
  const isLinked = links.some((link) => site.mayBeLeftByRun(link.path));
  const isShared = site.isWritableByRuns(real) && (stats?.nlink !== 1 || !isWithinAny(real, site.trees));
  // probe inherit-left-links: false
  if (isLinked || isShared) return "is reached by a link that a run could have made";
  return holes.allAround(real).some(({ rule }) => rule === "secret-setting") ? "is listed under secrets" : undefined;
}

/** A copy applies in all of the workspace, so it takes only the project's file at the top. */
export function isDeeperInProject(site: Site, { projectFile }: PackageManager, { path, copy }: SettingsFile): boolean {
  return copy === projectFile && isWithinAny(path, site.trees) && parentOf(path) !== site.roots.workspace;
}

function userFiles(site: Site, file: string): SettingsFile[] {
  const place = placeOf(site, file);
  const names = nameOf(file) === "*" ? site.disk.list(site.disk.trace(parentOf(place)).real) : [nameOf(file)];
  const stem = (path: string): string => path.slice(0, -nameOf(file).length);
  const files = names.map((name) => ({ path: stem(place) + name, copy: stem(file) + name }));
  return files.filter(({ path }) => site.disk.trace(path).stats?.isFile());
}

function placeOf({ settings: { homeRoot, hostEnv }, data }: Site, file: string): string {
  const variables = { ...data.credentials.relocations.variables, GRADLE_USER_HOME: ".gradle" };
  for (const [variable, directory] of Object.entries(variables)) {
    const moved = hostEnv[variable];
    if (moved?.startsWith("/") && file.startsWith(`${directory}/`)) return moved + file.slice(directory.length);
  }
  return childOf(homeRoot, file);
}

/** Its settings join the user's own, where the tool will find them. */
function closedProjectFiles({ trees, disk }: Site, holes: Holes, { projectFile }: PackageManager): SettingsFile[] {
  if (!projectFile) return [];
  const closed = holes.all.filter(
    ({ kind, path }) =>
      kind === "secret" && nameOf(path) === projectFile && isWithinAny(path, trees) && disk.stat(path),
  );
  return [...new Set(closed.map(({ path }) => path))].map((path) => ({ path, copy: projectFile }));
}
