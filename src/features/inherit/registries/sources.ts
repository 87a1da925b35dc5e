import { childOf, isWithinAny, nameOf } from "../../../core/base/paths.js";
import type { Holes } from "../../../core/policy/holes.js";
import { wildcardPattern } from "../../../core/base/wildcards.js";
import type { Site } from "../../../core/policy/site.js";
import type { PackageManager } from "../shared/schema.js";

/** Where one package manager has settings that a run would not find. */
export interface RegistrySources {
  manager: PackageManager;
  /** The lowest rank first. With a `fault`, a file's settings must not be carried. */
  files: { path: string; fault: string | undefined }[];
  variables: [string, string][];
}

const OFF = 'is not inherited without "registries" in `inherit`';

/** Reads no file, so that a start with none of them stays quick. */
export function registrySources(site: Site, holes: Holes, registries: PackageManager[]): RegistrySources[] {
  const { hostEnv, env } = site.settings;
  const anyVariable = wildcardPattern(registries.flatMap(({ variables }) => variables));
  const isOwn = (name: string): boolean => env.pass.includes(name) || Object.hasOwn(env.set, name);
  const set = Object.entries(hostEnv).filter(([name, value]) => value && anyVariable.test(name) && !isOwn(name));
  return registries.map((manager) => ({
    manager,
    files: [
      ...userFiles(site, manager).map((path) => ({ path, fault: userFault(site, holes, path) })),
      ...closedProjectFiles(site, holes, manager).map((path) => ({ path, fault: projectFault(site, holes, path) })),
    ],
    variables: set.filter(([name]) => wildcardPattern(manager.variables).test(name)),
  }));
}

/** The carried files that some program insists on reading in their own place, by their real paths. */
export function searchedFiles(site: Site, all: RegistrySources[]): Map<string, PackageManager> {
  const sources = generalFault(site) ? [] : all.filter(({ manager }) => manager.searchedBy);
  return new Map(
    sources.flatMap(({ manager, files }) =>
      files.filter(({ fault }) => !fault).map(({ path }) => [site.disk.trace(path).real, manager] as const),
    ),
  );
}

/** Why nothing at all is carried. */
export function generalFault({ settings }: Site): string | undefined {
  return settings.inherit.includes("registries") ? undefined : OFF;
}

function userFiles(
  { settings: { homeRoot, hostEnv }, data, disk }: Site,
  { files, movedBy = [] }: PackageManager,
): string[] {
  const placeOf = (file: string): string => {
    for (const [variable, directory] of Object.entries(data.credentials.relocations.variables)) {
      const moved = hostEnv[variable];
      if (moved?.startsWith("/") && file.startsWith(`${directory}/`)) return moved + file.slice(directory.length);
    }
    return childOf(homeRoot, file);
  };
  const named = movedBy.map((variable) => hostEnv[variable]).find((path) => path?.startsWith("/"));
  return (named ? [named] : files.map(placeOf)).filter((path) => disk.trace(path).stats?.isFile());
}

/** Most of these files are closed by their place, which is what the filtered copy is for. */
function userFault(site: Site, holes: Holes, path: string): string | undefined {
  const real = site.trustedTrace(path)?.real;
  if (!real) return generalFault(site) ?? "could have been written by a run";
  return generalFault(site) ?? listedFault(holes, real);
}

function closedProjectFiles({ trees, disk }: Site, holes: Holes, { projectFile }: PackageManager): string[] {
  if (!projectFile) return [];
  const closed = holes.all.filter(
    ({ kind, path }) =>
      kind === "secret" && nameOf(path) === projectFile && isWithinAny(path, trees) && disk.stat(path),
  );
  return [...new Set(closed.map(({ path }) => path))];
}

/** The copy applies in all of the workspace, and a link could be a run's way to have another file read. */
function projectFault(site: Site, holes: Holes, path: string): string | undefined {
  const stats = site.disk.stat(path);
  const isAtTop = path === `${site.roots.workspace}/${nameOf(path)}` && stats?.isFile() && stats.nlink === 1;
  return isAtTop ? (generalFault(site) ?? listedFault(holes, path)) : "is closed";
}

function listedFault(holes: Holes, path: string): string | undefined {
  return holes.allAround(path).some(({ rule }) => rule === "secret-setting") ? "is listed under secrets" : undefined;
}
