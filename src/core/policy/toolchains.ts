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
    const place = hostEnv[variable] ?? (root && childOf(homeRoot, root));
    const real = place?.startsWith("/") ? grantable(site, place) : undefined;
    if (!real) continue;
    toolchains.paths.push(...read.flatMap((name) => grantable(site, childOf(real, name)) ?? []));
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

function isVirtualenv({ disk }: Site, link: string): boolean {
  return disk.trace(link).links.some(({ path }) => disk.stat(`${parentOf(parentOf(path))}/pyvenv.cfg`));
}

function installationOf(site: Site, directory: string): string[] {
  const modules = `${directory}/`.indexOf(`${MODULES}/`);
  // A package's dependencies may lie anywhere in the outermost node_modules.
  if (modules >= 0) return [directory.slice(0, modules + MODULES.length)];
  const prefix = parentOf(directory);
  const { homeRoot } = site.settings;
  if (!["bin", "sbin"].includes(nameOf(directory)) || isWithin(homeRoot, prefix)) return [];
  // probe system-is-no-installation: false
  if (prefix === SYSTEM_PREFIX) return [];
  // ~/.local/share is the user's data, not an installation's.
  const names = prefix === `${homeRoot}/.local` ? ["lib"] : site.data.toolchains.installation.paths;
  return names.flatMap((name) => grantable(site, childOf(prefix, name)) ?? []);
}

/** What a program of the system's keeps under its own name, such as /usr/share/perl5, /usr/share/nodejs or /usr/libexec/git-core. */
function systemFilesOf(site: Site, program: string): string[] {
  // The profiles that run tools read all of the system anyway.
  if (site.settings.traits.runsTools || parentOf(parentOf(program)) !== SYSTEM_PREFIX) return [];
  const stem = (name: string): string => name.replace(/js$|[-\d].*/s, "");
  const own = stem(nameOf(program));
  return [`${SYSTEM_PREFIX}/share`, `${SYSTEM_PREFIX}/libexec`].flatMap((directory) => {
    const names = site.disk.list(directory).filter((name) => stem(name) === own);
    return names.flatMap((name) => grantable(site, childOf(directory, name)) ?? []);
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
