import { constants, type Stats } from "node:fs";
import type { Problem } from "../../contract/errors.js";
import { isWithinAny, parentOf } from "../../base/paths.js";
import { shellWord } from "../../base/shell-word.js";
import { whyTooWide } from "../../config/too-wide.js";
import type { Settings } from "../../contract/settings.js";
import type { PolicyData } from "../data.js";
import type { Disk } from "../disk.js";
import { join, NOTHING, pinCheckout, warning, type Found } from "../found.js";
import { gitDirectoriesOf, outerGitDirectory } from "../git/pointers.js";
import type { Holes } from "../holes.js";
import type { Site, Trees } from "../site.js";

type Workspace = Pick<Trees, "workspace" | "gitDirectory" | "outerCheckouts">;

export const NO_WORKSPACE: Workspace = { workspace: undefined, gitDirectory: undefined, outerCheckouts: [] };

/** The user's workspace, by real path: the setting, or the checkout around the current directory, or that directory. */
export function findWorkspace(settings: Settings, data: PolicyData, disk: Disk): Workspace {
  if (!settings.traits.usersWorkspace) return NO_WORKSPACE;
  const [workspace = settings.cwd, ...outerCheckouts] = settings.workspace
    ? [disk.trace(settings.workspace).real]
    : checkoutsAround(settings, data, disk);
  return { workspace, gitDirectory: outerGitDirectory(disk, workspace), outerCheckouts };
}

/** Keeps the `.git` that makes this the workspace, and says if it leads where git cannot follow. */
export function workspaceMarkers(site: Site): Found {
  const { workspace, outerCheckouts } = site.roots;
  if (!workspace) return NOTHING;
  return join([
    // probe workspace-marker-pinned: remove
    outerCheckouts.length > 0 ? pinCheckout(site, workspace) : NOTHING,
    closedGitDirectory(site, workspace),
  ]);
}

/** `path` is the workspace or its git directory. */
export function workspaceProblems(site: Site, holes: Holes, path: string): Problem[] {
  const cause = whyNoWorkspace(site, path) ?? whyUnusable(site, holes, path);
  return cause ? [{ code: "WORKSPACE_INVALID", message: `The workspace ${path} ${cause}`, key: ["workspace"] }] : [];
}

function checkoutsAround(settings: Settings, data: PolicyData, disk: Disk): string[] {
  const checkouts: string[] = [];
  for (let directory = settings.cwd; !whyNoWorkspace({ settings, data }, directory); directory = parentOf(directory)) {
    if (disk.stat(`${directory}/.git`)) checkouts.push(directory);
  }
  return checkouts;
}

function closedGitDirectory({ disk, trees }: Site, workspace: string): Found {
  const { common } = gitDirectoriesOf(disk, workspace);
  if (!disk.stat(common) || isWithinAny(common, trees)) return NOTHING;
  const cause = `${workspace}/.git leads to ${common}, which is not granted since a run could have left that link, so git will fail`;
  const remedy = `If it is yours, add --write ${common} (below your home, and not hidden), or move it into the workspace.`;
  return warning("GIT_DIRECTORY_CLOSED", `${cause}. ${remedy}`);
}

function whyNoWorkspace({ settings, data }: Pick<Site, "settings" | "data">, path: string): string | undefined {
  const { accountHome, access } = data;
  const cause = whyTooWide(path, { ...access, homeRoot: settings.homeRoot, accountHome });
  return cause && `${cause}. Change into a project's directory, or name one with --workspace.`;
}

function whyUnusable(site: Site, holes: Holes, path: string): string | undefined {
  const { disk, settings } = site;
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
  const link = disk.trace(settings.workspace ?? path).links.find((each) => isWithinAny(each.path, site.trees));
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
