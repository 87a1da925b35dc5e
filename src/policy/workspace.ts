import { constants } from "node:fs";
import type { Problem } from "../base/errors.js";
import { isWithin } from "../base/names.js";
import { isWithinAny, parentOf } from "../base/paths.js";
import type { Survey } from "./survey-state.js";

/** The real path of a `project` workspace: the setting, or the checkout around the current directory, or that directory. */
export function findWorkspace(survey: Survey): string {
  const { disk, settings } = survey;
  if (settings.workspace) return disk.trace(settings.workspace).real;
  const checkouts: string[] = [];
  for (let directory = settings.cwd; !whyNoWorkspace(survey, directory); directory = parentOf(directory)) {
    if (disk.stat(`${directory}/.git`)) checkouts.push(directory);
  }
  const [nearest = settings.cwd, ...outer] = checkouts;
  survey.outerCheckouts.push(...outer);
  if (outer.length > 0) survey.pinCheckout(nearest);
  return nearest;
}

/** Call once the holes are known. `path` is the workspace or its git directory. */
export function workspaceProblems(survey: Survey, path: string): Problem[] {
  const cause = whyNoWorkspace(survey, path) ?? whyUnusable(survey, path);
  return cause ? [{ code: "WORKSPACE_INVALID", message: `The workspace ${path} ${cause}`, key: ["workspace"] }] : [];
}

function whyNoWorkspace({ settings, data }: Survey, path: string): string | undefined {
  const remedy = "Change into a project's directory, or name one with --workspace.";
  const { exact, beneath } = data.access.systemDirectories;
  if (isWithin(settings.homeRoot, path))
    return `is the home root or above it, and would make all of it writable. ${remedy}`;
  if (data.accountHome && isWithin(data.accountHome, path)) return `is the account's home or above it. ${remedy}`;
  return exact.includes(path) || isWithinAny(path, beneath) ? `is a system directory. ${remedy}` : undefined;
}

function whyUnusable(survey: Survey, path: string): string | undefined {
  const { disk, settings } = survey;
  const stats = disk.stat(path);
  const hole = survey.holes.around(path);
  if (!stats) return "does not exist. Create it, or correct the path.";
  if (!stats.isDirectory()) return "is not a directory. Name the directory that holds it.";
  if (hole?.kind === "secret")
    return `is inside the closed area ${hole.path} (${hole.rule}). Work in a checkout outside it.`;
  if (hole) {
    const remedy = hole.rule === "startup-file" ? "Work elsewhere, or set protectStartup: false." : "Work elsewhere.";
    return `is not writable: it is inside the protected area ${hole.path} (${hole.rule}). ${remedy}`;
  }
  const link = disk.trace(settings.workspace ?? path).links.find((each) => isWithinAny(each.path, survey.trees));
  if (link) return `is reached through the symlink ${link.path}, which a run could have made. Name the real path.`;
  // Inside the cage root has no capabilities, and only the mode bits count.
  const bits =
    stats.uid === 0 ? stats.mode >> 6 : process.getgroups?.().includes(stats.gid) ? stats.mode >> 3 : stats.mode;
  const usable =
    disk.allows(path, constants.R_OK | constants.W_OK | constants.X_OK) &&
    (process.geteuid?.() !== 0 || (bits & 7) === 7);
  return usable
    ? undefined
    : "is not writable by this user without privileges. Run as its owner, or change its owner or mode.";
}
