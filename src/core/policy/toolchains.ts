import { constants } from "node:fs";
import { isWithin } from "../base/names.js";
import { readStart } from "../fs/read.js";
import { childOf, from, isBelow, isWithinAny, nameOf, parentOf } from "../base/paths.js";
import type { Site } from "./site.js";

/** Real paths to read, and the variables that let a version manager find them under another HOME. */
export interface Toolchains {
  paths: string[];
  variables: Record<string, string>;
}

const FIRST_LINE = 256;
export const PROGRAM_DIRECTORIES: string[] = ["bin", "sbin", "condabin"];
const MODULES = "/node_modules";
/** All of the system's packages share it, so it is no one program's installation. */
const SYSTEM_PREFIX = "/usr";

/** Looks a command up as a shell would. Undefined if there is none. */
export function findCommand({ disk }: Site, command: string, searchPath: string[], cwd: string): string | undefined {
  if (command.includes("/")) return from(cwd, command);
  const candidates = searchPath
    .map((directory) => childOf(directory, command))
    .filter((path) => disk.trace(path).stats?.isFile());
  return candidates.find((path) => disk.allows(path, constants.X_OK)) ?? candidates[0];
}

/** A program's file, its installation, and the same for its interpreter. */
export function programPaths(site: Site, file: string, searchPath: string[], depth: number = 0): string[] {
  const trace = site.trustedTrace(file);
  if (!trace?.stats?.isFile() || !(trace.stats.mode & 0o111) || depth > 2) return [];
  const head = site.mayBeLeftByRun(trace.real) ? "" : firstLine(trace.real);
  const [interpreter, ...args] = head.startsWith("#!") ? head.slice(2).trim().split(/\s+/) : [];
  const named = interpreter?.endsWith("/env") ? args.find((word) => !/^-|=/.test(word)) : undefined;
  const interpreters = [interpreter, named && findCommand(site, named, searchPath, "/")].filter((path) =>
    path?.startsWith("/"),
  );
  // A virtualenv's python is a link, and its installation lies around the link.
  const places = [...trace.links.filter((link) => link.final).map((link) => link.path), trace.real];
  return [
    trace.real,
    ...places.flatMap((place) => [...installationOf(site, parentOf(place)), ...systemFilesOf(site, place)]),
    ...interpreters.flatMap((path) => programPaths(site, path as string, searchPath, depth + 1)),
  ];
}

/** PATH's directories and the version managers' roots, but for what `system` covers. */
export function findToolchains(site: Site, searchPath: string[], system: string[]): Toolchains {
  const { homeRoot, hostEnv } = site.settings;
  const isCovered = (path: string): boolean => isWithinAny(path, system) && !isWithin(path, homeRoot);
  const toolchains: Toolchains = { paths: [], variables: {} };
  for (const { variable, root, read, pass = [] } of site.data.toolchains.managers) {
    const place = hostEnv[variable] ?? (root && inHome(site, root));
    const real = place?.startsWith("/") ? grantable(site, place) : undefined;
    if (!real) continue;
    toolchains.paths.push(...grantableIn(site, real, read));
    toolchains.variables[variable] = real;
    for (const name of pass) if (hostEnv[name]) toolchains.variables[name] = hostEnv[name];
  }
  for (const directory of new Set(searchPath.map((entry) => grantable(site, entry)))) {
    if (!directory || isCovered(directory) || isWithinAny(directory, toolchains.paths)) continue;
    const linked = site.disk
      .links(directory)
      .filter((link) => !isCovered(site.disk.trace(link).real) || isVirtualenv(site, link));
    toolchains.paths.push(
      directory,
      ...installationOf(site, directory),
      ...linked.flatMap((link) => programPaths(site, link, searchPath)),
    );
  }
  // `pip install --user` puts scripts in ~/.local/bin and their modules beside it.
  if (toolchains.paths.includes(`${homeRoot}/.local/lib`)) toolchains.variables.PYTHONUSERBASE = `${homeRoot}/.local`;
  return toolchains;
}

/** Where a place beneath the home is, once variables such as XDG_DATA_HOME have moved it. */
function inHome({ settings, data }: Site, path: string): string {
  for (const [variable, directory] of Object.entries(data.credentials.relocations.variables)) {
    const moved = settings.hostEnv[variable];
    if (moved?.startsWith("/") && isBelow(path, directory)) return moved + path.slice(directory.length);
  }
  return childOf(settings.homeRoot, path);
}

function isVirtualenv({ disk }: Site, link: string): boolean {
  return disk.trace(link).links.some(({ path }) => disk.stat(`${parentOf(parentOf(path))}/pyvenv.cfg`));
}

/** What the programs in `directory` need around it. */
export function installationOf(site: Site, directory: string): string[] {
  const modules = `${directory}/`.indexOf(`${MODULES}/`);
  // A package's dependencies may lie anywhere in the outermost node_modules.
  if (modules >= 0) return [directory.slice(0, modules + MODULES.length)];
  const prefix = parentOf(directory);
  const { homeRoot } = site.settings;
  if (!PROGRAM_DIRECTORIES.includes(nameOf(directory))) return knownInstallation(site, directory) ?? [];
  if (isWithin(homeRoot, prefix)) return [];
  // probe system-is-no-installation: false
  if (prefix === SYSTEM_PREFIX) return [];
  // ~/.local/share is the user's data, not an installation's.
  if (prefix === `${homeRoot}/.local`) return grantableIn(site, prefix, ["lib"]);
  return knownInstallation(site, prefix) ?? grantableIn(site, prefix, site.data.toolchains.installation.paths);
}

/** Undefined unless a marker shows that the directory holds one toolchain and nothing else. */
function knownInstallation(site: Site, prefix: string): string[] | undefined {
  const { disk, data } = site;
  const known = data.toolchains.known.find(({ marker }) => disk.trace(childOf(prefix, marker)).stats);
  if (!known) return undefined;
  const { except, enter = [] } = known;
  if (!except) return grantableIn(site, prefix, [""]);
  const names = disk.list(prefix).filter((name) => !name.startsWith(".") && !except.includes(name));
  return names.flatMap((name) => {
    const path = childOf(prefix, name);
    if (enter.includes(name)) return grantableIn(site, path, disk.list(path));
    return disk.stat(path)?.isDirectory() ? grantableIn(site, path, [""]) : [];
  });
}

function grantableIn(site: Site, directory: string, names: string[]): string[] {
  return names.flatMap((name) => grantable(site, childOf(directory, name)) ?? []);
}

/** What a program of the system's keeps under its own name, such as /usr/share/perl5, /usr/share/nodejs or /usr/libexec/git-core. */
function systemFilesOf(site: Site, program: string): string[] {
  // The profiles that run tools read all of the system anyway.
  if (site.settings.traits.runsTools || parentOf(parentOf(program)) !== SYSTEM_PREFIX) return [];
  const stem = (name: string): string => name.replace(/js$|[-\d].*/s, "");
  const own = stem(nameOf(program));
  return [`${SYSTEM_PREFIX}/share`, `${SYSTEM_PREFIX}/libexec`].flatMap((directory) => {
    const names = site.disk.list(directory).filter((name) => stem(name) === own);
    return grantableIn(site, directory, names);
  });
}

/** The real path, unless that is the home root, /tmp or another place that holds far more than a toolchain. */
export function grantable(site: Site, path: string): string | undefined {
  const real = site.trustedTrace(path)?.real;
  if (!real || isWithin(site.settings.homeRoot, real) || isBelow(real, "/dev") || isBelow(real, "/proc"))
    return undefined;
  return site.data.access.systemDirectories.exact.includes(real) ? undefined : real;
}

function firstLine(path: string): string {
  return readStart(path, FIRST_LINE)?.toString().split("\n", 1)[0]?.replaceAll("\0", "") ?? "";
}
