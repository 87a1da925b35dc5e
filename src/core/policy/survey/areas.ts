import type { Problem, Warning } from "../../contract/errors.js";
import type { Settings } from "../../contract/settings.js";
import { allowlistProblems, readAllowlist, readProblems } from "../allowlist.js";
import { addedProblems, findAdded } from "./added.js";
import { closedPlaces } from "./closed-places.js";
import type { PolicyData } from "../data.js";
import { Disk } from "../disk.js";
import { join } from "../found.js";
import { Holes } from "../holes.js";
import { Site, type CheckoutRoots } from "../site.js";
import type { Crontab } from "../startup/crontab.js";
import { homeFiles, ownFiles, protectSetting } from "../startup/home.js";
import { scheduledFiles } from "../startup/scheduled.js";
import { sourcedFiles } from "../startup/sourced.js";
import { findWorkspace, NO_WORKSPACE, workspaceMarkers, workspaceProblems } from "./workspace.js";

/** The first half of a survey, which needs no walk: the writable trees, and the holes that are known by their place. */
export interface Areas {
  site: Site;
  holes: Holes;
  warnings: Warning[];
  problems: Problem[];
}

export function surveyAreas(
  settings: Settings,
  data: PolicyData,
  crontab: Crontab,
  checkout?: CheckoutRoots,
  disk: Disk = new Disk(),
): Areas {
  const allowlist = readAllowlist(settings, disk);
  const usable = allowlist.flatMap(({ path, fault }) => (fault ? [] : path));
  const workspace = checkout ? NO_WORKSPACE : findWorkspace(settings, data, disk);
  const added = findAdded(settings, data, disk);
  const site = new Site(settings, data, { ...workspace, added, allowlist: usable, checkout }, disk);
  const projectTrees = [site.roots.workspace, site.roots.gitDirectory].filter((path) => path !== undefined);
  for (const directory of [settings.homeRoot, `${settings.homeRoot}/.config`, ...projectTrees]) disk.preload(directory);

  const found = join([
    closedPlaces(site),
    protectSetting(site),
    ownFiles(site),
    // probe sourced-files-protected: without sourcedFiles(site)
    ...(settings.protectStartup ? [homeFiles(site), sourcedFiles(site), scheduledFiles(site, crontab)] : []),
    workspaceMarkers(site),
  ]);
  const holes = new Holes(found.holes, site.keptDirectories);
  const problems = [
    ...projectTrees.flatMap((path) => workspaceProblems(site, holes, path)),
    ...addedProblems(site, holes),
    ...allowlistProblems(site, holes, allowlist),
    ...readProblems(site),
  ];
  return { site, holes, warnings: found.warnings, problems };
}
