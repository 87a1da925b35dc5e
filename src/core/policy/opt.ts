// /opt holds toolchains beside other programs' settings and data. So a run gets only what its tools lead to.
import { readlinkSync, realpathSync } from "node:fs";
import { fsPath, isWithin } from "../base/names.js";
import { childOf, isBelow, isWithinAny, nameOf, parentOf } from "../base/paths.js";
import { readStart } from "../fs/read.js";
import type { Site } from "./site.js";
import { PROGRAM_DIRECTORIES } from "./toolchains.js";

/** A launcher is short, and a directory of launchers is small. */
const MOST_SCRIPT_BYTES = 4096;
const MOST_LAUNCHERS = 100;
const LEADS_AWAY = /(^|\/)(opt|alternatives|local)\//;
const LOADER_DIRECTORIES = "/etc/ld.so.conf.d";

/** The real paths in /opt that belong to the run's tools. `grantable` has not seen them yet. */
export function toolsInOpt(site: Site, searchPath: string[], command: string | undefined): string[] {
  const { disk, data, settings } = site;
  const opt = disk.trace(data.toolchains.optional.root).real;
  const packages = disk.list(opt).map((name) => childOf(opt, name));
  if (packages.length === 0) return [];
  const directories = [...new Set(searchPath.flatMap((entry) => site.trustedTrace(entry)?.real ?? []))];
  const realInOpt = (path: string): string | [] => {
    const real = site.trustedTrace(path)?.real;
    // A home in /opt is no package.
    const isPackage = real !== undefined && isBelow(real, opt) && !isWithin(real, settings.homeRoot);
    return isPackage ? real : [];
  };
  const commands = command === undefined ? [] : [command];
  const launchers = [...commands, ...directories.flatMap((directory) => launchersIn(site, directory, packages))];
  const programs = [
    ...commands,
    ...directories.flatMap((directory) => linksInto(opt, site, directory)),
    ...launchers.flatMap((launcher) => startedBy(site, launcher)),
    ...packages.flatMap((path) => runtimesIn(site, path)),
  ];
  const realPrograms = programs.flatMap(realInOpt);
  const programDirectories = new Set([...directories.flatMap(realInOpt), ...realPrograms.map(parentOf)]);
  const named = libraryDirectories(site).filter((path) => path.startsWith("/"));
  return [
    ...realPrograms,
    ...[...programDirectories].flatMap((directory) => [directory, installationAround(directory)]),
    ...named.flatMap(realInOpt),
  ];
}

/** Such a toolchain keeps more than `lib` beside its programs, as Maven does `boot` and a JDK `conf`. */
function installationAround(directory: string): string {
  return PROGRAM_DIRECTORIES.includes(nameOf(directory)) ? parentOf(directory) : directory;
}

/** Most links in /usr/bin lead to a neighbour, and reading a link is far quicker than following it. */
function linksInto(opt: string, { disk }: Site, directory: string): string[] {
  return disk.links(directory).filter((link) => {
    try {
      const path = fsPath(link);
      return LEADS_AWAY.test(readlinkSync(path)) && isBelow(realpathSync.native(path), opt);
    } catch {
      return false;
    }
  });
}

/** All of a small directory, and of a large one the programs that have a package's name. */
function launchersIn({ disk }: Site, directory: string, packages: string[]): string[] {
  const isLarge = isWithinAny(directory, ["/usr/bin", "/usr/sbin", "/bin", "/sbin"]);
  const names = isLarge ? undefined : disk.list(directory);
  const chosen = names && names.length <= MOST_LAUNCHERS ? names : packages.map(nameOf);
  return chosen.map((name) => childOf(directory, name));
}

/** The programs in /opt that a script names, its interpreter included. */
function startedBy(site: Site, launcher: string): string[] {
  const trace = site.trustedTrace(launcher);
  if (!trace?.stats?.isFile() || site.mayBeLeftByRun(trace.real)) return [];
  const text = readStart(trace.real, MOST_SCRIPT_BYTES)?.toString("latin1") ?? "";
  if (!text.startsWith("#!")) return [];
  const paths = text.match(/\/[\w.+@/-]+/g) ?? [];
  return paths.filter((path) => isBelow(path, site.data.toolchains.optional.root) && isProgram(site, path));
}

/** A project's virtualenv or its build file may name a runtime that is on no PATH. */
function runtimesIn(site: Site, installation: string): string[] {
  // An application's own virtualenv is no toolchain.
  if (site.disk.stat(`${installation}/pyvenv.cfg`) || !site.disk.trace(`${installation}/bin`).stats) return [];
  const paths = site.data.toolchains.optional.runtimes.map((name) => `${installation}/bin/${name}`);
  return paths.filter((path) => isProgram(site, path));
}

function isProgram({ disk }: Site, path: string): boolean {
  const { stats } = disk.trace(path);
  return stats?.isFile() === true && (path.endsWith(".jar") || (stats.mode & 0o111) !== 0);
}

function libraryDirectories({ disk }: Site): string[] {
  const texts = disk.list(LOADER_DIRECTORIES).map((name) => disk.text(childOf(LOADER_DIRECTORIES, name)) ?? "");
  return texts.flatMap((text) => text.split("\n")).map((line) => line.trim());
}
