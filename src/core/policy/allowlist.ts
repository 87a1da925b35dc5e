import { resolve } from "node:path";
import type { Problem } from "../contract/errors.js";
import { isWithin } from "../base/names.js";
import { expandHome, isBelow, parentOf } from "../base/paths.js";
import type { Settings } from "../contract/settings.js";
import type { Disk } from "./disk.js";
import type { Holes } from "./holes.js";
import type { Site } from "./site.js";

/** An entry's path, and what is wrong with it that can be told before the holes are known. */
export interface AllowlistEntry {
  written: string;
  path: string;
  fault: string | undefined;
}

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

function faultOfSpelling(settings: Settings, path: string): string | undefined {
  if (!settings.traits.runsTools)
    return "cannot be used: the text profile takes no allowlist. Remove it, or use the tools profile.";
  const canonical = resolve(settings.homeRoot, path);
  if (canonical === path) return undefined;
  const rule = 'it must be absolute or start with "~/", without "..", "." or a doubled or trailing slash';
  return `is not canonical: ${rule}. Write ${JSON.stringify(canonical)}.`;
}

function faultOfPlace(settings: Settings, disk: Disk, path: string): string | undefined {
  const { homeRoot } = settings;
  if (!isBelow(path, homeRoot))
    return `is not strictly below the home root ${homeRoot}. ${remedyOutsideHome(path, homeRoot)}`;
  const hidden = path
    .slice(homeRoot.length)
    .split("/")
    .find((name) => name.startsWith("."));
  if (hidden)
    return `has the hidden component "${hidden}", and hidden directories hold settings. Use a directory that is not hidden.`;
  const { real, stats, links } = disk.trace(path);
  if (links[0]) return `goes through the symlink ${links[0].path}. Write the real path, ${JSON.stringify(real)}.`;
  if (!stats) return "does not exist. Create the directory, or remove the entry.";
  return stats.isDirectory() ? undefined : "is not a directory. Name the directory that holds it.";
}

function remedyOutsideHome(path: string, homeRoot: string): string {
  const parent = parentOf(path);
  if (parent === "/" || isWithin(homeRoot, path)) return "Name a directory inside it.";
  return `Name a directory inside it, work there with --workspace ${path}, or set homeRoot to ${parent}, all of which the tools profile can then read.`;
}

function faultOfArea({ workspaceRoot }: Site, holes: Holes, path: string): string | undefined {
  if (isWithin(workspaceRoot, path) || isWithin(path, workspaceRoot)) {
    return `overlaps workspaceRoot ${workspaceRoot}, where other runs work and which is blocked. Move one of the two.`;
  }
  const hole = holes.around(path);
  if (hole?.kind === "secret")
    return `is inside the blocked area ${hole.path} (${hole.rule}). Use a directory outside it.`;
  const remedy =
    hole?.rule === "startup-file" ? "Use another directory, or set protectStartup: false." : "Use another directory.";
  return hole && `is inside the protected area ${hole.path} (${hole.rule}). ${remedy}`;
}
