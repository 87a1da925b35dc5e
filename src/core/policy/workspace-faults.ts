// Why a directory can be no workspace, the first or a further one. Each answer has its remedy.
import { constants, type Stats } from "node:fs";
import { isWithinAny, parentOf } from "../base/paths.js";
import { shellWord } from "../base/shell-word.js";
import { whyTooWide } from "../config/too-wide.js";
import type { Disk } from "./disk.js";
import type { Holes } from "./holes.js";
import type { Site } from "./site.js";

/** Anyone can make a name in these, and the system empties them. */
const TEMPORARY = ["/tmp", "/var/tmp", "/dev/shm"];

/** Why `addDirs` would refuse this absolute path. */
export function whyNotAdded(site: Site, holes: Holes, entry: string): string | undefined {
  const { disk } = site;
  const { real, links } = disk.trace(entry);
  // probe added-link-untrusted: undefined
  const link = links.find(({ path }) => site.mayBeLeftByRun(path) || isInTemporary(disk, path));
  if (link) return `is reached through the symlink ${link.path}, which a run could have made. Name the real path.`;
  // probe added-not-too-wide: undefined
  const wide = whyWide(site, real);
  if (wide) return `${wide}. Name a directory inside it.`;
  if (isToBeMade(disk, real) && !holes.around(real) && !isWithinAny(real, site.runAreas)) return undefined;
  return whyUnusable(site, holes, real);
}

/** A fixed name such as /tmp/.dotnet is gone after each boot, so a run makes it. Any other missing path is a mistake. */
export function isToBeMade(disk: Disk, path: string): boolean {
  return !disk.stat(path) && isInTemporary(disk, path);
}

export function whyWide({ settings, data }: Pick<Site, "settings" | "data">, path: string): string | undefined {
  return whyTooWide(path, { ...data.access, homeRoot: settings.homeRoot, accountHome: data.accountHome });
}

/** `path` is real, and `written` is how the user named it. */
export function whyUnusable(site: Site, holes: Holes, path: string, written: string = path): string | undefined {
  const { disk } = site;
  const stats = disk.stat(path);
  // probe workspace-not-closed: undefined
  const hole = holes.around(path);
  if (!stats) return "does not exist. Create it, or correct the path.";
  if (!stats.isDirectory()) return "is not a directory. Name the directory that holds it.";
  if (hole?.kind === "secret")
    return `is inside the closed area ${hole.path} (${hole.rule}). Work in a checkout outside it.`;
  if (hole) {
    const remedy = hole.rule === "startup-file" ? "Work elsewhere, or set protectStartup: false." : "Work elsewhere.";
    return `is not writable: it is inside the protected area ${hole.path} (${hole.rule}). ${remedy}`;
  }
  const link = disk.trace(written).links.find((each) => isWithinAny(each.path, site.trees));
  if (link) return `is reached through the symlink ${link.path}, which a run could have made. Name the real path.`;
  // probe workspace-writable: true
  const usable = disk.allows(path, constants.R_OK | constants.W_OK | constants.X_OK);
  return usable
    ? whyRootCannotWork(disk, path, stats)
    : "is not writable by this user without privileges. Run as its owner, or change its owner or mode.";
}

/**
 * Inside the cage root has no capabilities, and only the mode bits count. A CI job in a container meets this first.
 * Says why root could not work in this directory, with the command that mends it.
 */
function whyRootCannotWork(disk: Disk, path: string, stats: Stats): string | undefined {
  if (process.geteuid?.() !== 0) return undefined;
  const commands: string[][] = [];
  if (rootsBits(stats) !== 0o7) {
    if (stats.uid !== 0) commands.push(["chown", "-R", "root", path]);
    if ((stats.mode & 0o700) !== 0o700) commands.push(["chmod", "u+rwx", path]);
  }
  for (let above = parentOf(path); above !== "/"; above = parentOf(above)) {
    const found = disk.stat(above);
    if (found && (rootsBits(found) & 0o1) === 0) commands.push(["chmod", "a+x", above]);
  }
  if (commands.length === 0) return undefined;
  const command = commands.map((words) => words.map(shellWord).join(" ")).join(" && ");
  return `is not writable by root in the cage, where it has no privileges. Run as its owner, or mend it with: ${command}`;
}

function rootsBits({ uid, gid, mode }: Stats): number {
  if (uid === 0) return (mode >> 6) & 0o7;
  return (process.getgroups?.().includes(gid) ? mode >> 3 : mode) & 0o7;
}

function isInTemporary(disk: Disk, path: string): boolean {
  return TEMPORARY.some((directory) => disk.trace(directory).real === parentOf(path));
}
