// Which paths the config may open: the entries of `writeAllowlist` and of `read`.
import { resolve } from "node:path";
import type { Problem } from "../contract/errors.js";
import { isWithin } from "../base/names.js";
import { expandHome, isBelow, parentOf } from "../base/paths.js";
import { shellWord } from "../base/shell-word.js";
import type { Settings } from "../contract/settings.js";
import type { Disk } from "./disk.js";
import type { Holes } from "./holes.js";
import type { Site } from "./site.js";

/** No home root belongs here, so none is suggested. */
const SYSTEM_PLACE = /^\/(?:(?:run|proc|sys|dev|etc|usr|boot)(?:\/|$)|(?:tmp|var|var\/\w+|home)$)/;

/** An entry's path, and what is wrong with it that can be told before the holes are known. */
export interface AllowlistEntry {
  written: string;
  path: string;
  fault: string | undefined;
}

/** Reading these would open other programs' terminals, and no walk could search them. */
const UNREADABLE = ["/dev/pts", "/proc"];

export function readAllowlist(settings: Settings, disk: Disk): AllowlistEntry[] {
  const { homeRoot, hostEnv, writeAllowlist } = settings;
  // The home root itself may be reached through a link, as where /home is one.
  const alias =
    hostEnv.HOME?.startsWith("/") && disk.trace(hostEnv.HOME).real === homeRoot ? resolve(hostEnv.HOME) : homeRoot;
  return writeAllowlist.map((written) => {
    const expanded = expandHome(written, homeRoot);
    const path = isWithin(expanded, alias) ? homeRoot + expanded.slice(alias.length) : expanded;
    return { written, path, fault: faultOfSpelling(settings, path) ?? faultOfPlace(settings, disk, path) };
  });
}

export function allowlistProblems(site: Site, holes: Holes, entries: AllowlistEntry[]): Problem[] {
  return entries.flatMap(({ written, path, fault }, index): Problem | [] => {
    const cause = fault ?? faultOfArea(site, holes, path);
    const message = `writeAllowlist entry ${JSON.stringify(written)} ${cause}`;
    return cause ? { code: "WRITE_ALLOWLIST_INVALID", message, key: ["writeAllowlist", index] } : [];
  });
}

/** Why the allowlist would refuse this canonical path, with the remedy. */
export function whyNotAllowlisted(site: Site, holes: Holes, path: string): string | undefined {
  return faultOfPlace(site.settings, site.disk, path) ?? faultOfArea(site, holes, path);
}

export function readProblems({ settings, disk }: Site): Problem[] {
  return settings.read.flatMap((path, index): Problem | [] => {
    if (canBeReadEntry(disk, path)) return [];
    const message = `read entry ${path} is or holds a device, a socket or /proc. Name the files or directories that are needed.`;
    return { code: "CONFIG_INVALID", message, key: ["read", index] };
  });
}

/** Whether a `read` entry may name this path. */
export function canBeReadEntry(disk: Disk, path: string): boolean {
  const { real, stats } = disk.trace(path);
  const isSpecial = UNREADABLE.some(
    (directory) => isWithin(directory, real) || (isWithin(real, directory) && real.startsWith("/dev/")),
  );
  return !isSpecial && (!stats || stats.isFile() || stats.isDirectory());
}

function faultOfSpelling(settings: Settings, path: string): string | undefined {
  // probe text-allowlist-planner: false
  if (!settings.traits.runsTools)
    return "cannot be used: the text profile takes no allowlist. Remove it, or use the tools profile.";
  const canonical = resolve(settings.homeRoot, path);
  // probe entry-canonical: true
  if (canonical === path) return undefined;
  const rule = 'it must be absolute or start with "~/", without "..", "." or a doubled or trailing slash';
  return `is not canonical: ${rule}. Write ${JSON.stringify(canonical)}.`;
}

function faultOfPlace(settings: Settings, disk: Disk, path: string): string | undefined {
  const { homeRoot } = settings;
  // probe entry-below-home: false
  if (!isBelow(path, homeRoot))
    return `is not strictly below the home root ${homeRoot}. ${remedyOutsideHome(path, settings)}`;
  const hidden = path
    .slice(homeRoot.length)
    .split("/")
    .find((name) => name.startsWith("."));
  // probe entry-not-hidden: false
  if (hidden)
    return `has the hidden component "${hidden}", and hidden directories hold settings. Use a directory that is not hidden.`;
  const { real, stats, links } = disk.trace(path);
  // probe entry-no-symlink: false
  if (links[0]) return `goes through the symlink ${links[0].path}. Write the real path, ${JSON.stringify(real)}.`;
  if (!stats) {
    // probe entry-exists: undefined
    return "does not exist. Create the directory, or remove the entry.";
  }
  // probe entry-is-directory: false
  if (!stats.isDirectory()) return "is not a directory. Name the directory that holds it.";
  return undefined;
}

function remedyOutsideHome(path: string, { homeRoot, traits }: Settings): string {
  const inside = `Name a directory inside ${homeRoot}.`;
  if (parentOf(path) === "/" || isWithin(homeRoot, path)) return inside;
  if (traits.usersWorkspace) return `Make it a further workspace with --add-dir ${shellWord(path)}.`;
  if (SYSTEM_PLACE.test(parentOf(path))) return inside;
  return `${inside} Or set homeRoot to ${parentOf(path)}, all of which the tools profile can then read.`;
}

function faultOfArea({ workspaceRoot }: Site, holes: Holes, path: string): string | undefined {
  // probe entry-apart-from-runs: false
  if (isWithin(workspaceRoot, path) || isWithin(path, workspaceRoot)) {
    return `overlaps workspaceRoot ${workspaceRoot}, which is blocked because other runs work there. Move one of the two.`;
  }
  const hole = holes.around(path);
  if (!hole) return undefined;
  if (hole.kind === "secret") {
    // probe entry-not-closed: undefined
    return `is inside the blocked area ${hole.path} (${hole.rule}). Use a directory outside it.`;
  }
  const remedy =
    hole.rule === "startup-file" ? "Use another directory, or set protectStartup: false." : "Use another directory.";
  // probe entry-not-protected: undefined
  return `is inside the protected area ${hole.path} (${hole.rule}). ${remedy}`;
}
