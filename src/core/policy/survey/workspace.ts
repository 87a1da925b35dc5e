import type { Problem } from "../../contract/errors.js";
import { isWithinAny, parentOf } from "../../base/paths.js";
import { shellWord } from "../../base/shell-word.js";
import type { Settings } from "../../contract/settings.js";
import { isMadeByRun, MADE_BY_RUN } from "../../config/made-by-run.js";
import type { PolicyData } from "../data.js";
import type { Disk } from "../disk.js";
import { join, NOTHING, pinCheckout, warning, type Found } from "../found.js";
import { gitDirectoriesOf, outerGitDirectory } from "../git/pointers.js";
import type { Holes } from "../holes.js";
import type { Site, Trees } from "../site.js";
import { whyUnusable, whyWide } from "../workspace-faults.js";

type Workspace = Pick<Trees, "workspace" | "gitDirectory" | "outerCheckouts">;

export const NO_WORKSPACE: Workspace = { workspace: undefined, gitDirectory: undefined, outerCheckouts: [] };

/** The user's workspace, by real path: the setting, or the checkout around the current directory, or that directory. */
export function findWorkspace(settings: Settings, data: PolicyData, disk: Disk): Workspace {
  if (!settings.traits.usersWorkspace) return NO_WORKSPACE;
  const [workspace = settings.cwd, ...outerCheckouts] = settings.workspace
    ? [disk.trace(settings.workspace).real]
    : withoutWidening(settings.cwd, checkoutsAround(settings, data, disk));
  return { workspace, gitDirectory: outerGitDirectory(disk, workspace), outerCheckouts };
}

/** Keeps the `.git` that makes this the workspace, and says if it leads where git cannot follow. */
export function workspaceMarkers(site: Site): Found {
  const { workspace, outerCheckouts } = site.roots;
  return join([
    // probe workspace-marker-pinned: remove
    workspace && outerCheckouts.length > 0 ? pinCheckout(site, workspace) : NOTHING,
    ...site.workspaces.map((each) => closedGitDirectory(site, each)),
    workspace ? repositoryLeftOut(site, workspace) : NOTHING,
  ]);
}

/** `path` is the workspace or its git directory. */
export function workspaceProblems(site: Site, holes: Holes, path: string): Problem[] {
  const cause = whyNoWorkspace(site, path) ?? whyUnusable(site, holes, path, site.settings.workspace);
  return cause ? [{ code: "WORKSPACE_INVALID", message: `The workspace ${path} ${cause}`, key: ["workspace"] }] : [];
}

/** Where the nearest checkout is one that a run made, the current directory stays the workspace, as it was before. */
function withoutWidening(cwd: string, checkouts: string[]): string[] {
  const [nearest] = checkouts;
  return nearest !== undefined && nearest !== cwd && isMadeByRun(nearest) ? [cwd, ...checkouts] : checkouts;
}

function repositoryLeftOut({ disk, roots }: Site, workspace: string): Found {
  const [outer] = roots.outerCheckouts;
  if (outer === undefined || disk.stat(`${workspace}/.git`)) return NOTHING;
  const cause = `A run made the repository in ${outer}, so the workspace is only ${workspace}, and git will fail`;
  return warning("GIT_DIRECTORY_CLOSED", `${cause}. If it is your project, remove ${outer}/.git/${MADE_BY_RUN}.`);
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
  const remedy = `If it is yours, add --add-dir ${shellWord(common)}, or move it into the workspace.`;
  return warning("GIT_DIRECTORY_CLOSED", `${cause}. ${remedy}`);
}

function whyNoWorkspace(site: Pick<Site, "settings" | "data">, path: string): string | undefined {
  const cause = whyWide(site, path);
  return cause && `${cause}. Change into a project's directory, or name one with --workspace.`;
}
