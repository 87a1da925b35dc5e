// The further workspaces of `addDirs`.
import type { Problem } from "../../contract/errors.js";
import type { Settings } from "../../contract/settings.js";
import type { PolicyData } from "../data.js";
import type { Disk } from "../disk.js";
import { outerGitDirectory } from "../git/pointers.js";
import type { Holes } from "../holes.js";
import type { AddedWorkspace, Site } from "../site.js";
import { whyNotAdded, whyWide } from "../workspace-faults.js";

/** One that is too wide is left out, or the other checks would take the whole home for a writable tree. */
export function findAdded(settings: Settings, data: PolicyData, disk: Disk): AddedWorkspace[] {
  const paths = new Set(settings.addDirs.map((entry) => disk.trace(entry).real));
  const narrow = [...paths].filter((path) => !whyWide({ settings, data }, path));
  return narrow.map((path) => ({ path, gitDirectory: outerGitDirectory(disk, path) }));
}

export function addedProblems(site: Site, holes: Holes): Problem[] {
  return site.settings.addDirs.flatMap((entry, index): Problem | [] => {
    const cause = whyNotAdded(site, holes, entry) ?? faultOfGitDirectory(site, holes, entry);
    const message = `addDirs entry ${entry} ${cause}`;
    return cause ? { code: "WORKSPACE_INVALID", message, key: ["addDirs", index] } : [];
  });
}

function faultOfGitDirectory(site: Site, holes: Holes, entry: string): string | undefined {
  const { real } = site.disk.trace(entry);
  const directory = site.roots.added?.find(({ path }) => path === real)?.gitDirectory;
  const fault = directory && whyNotAdded(site, holes, directory);
  return fault && `has the git directory ${directory}, which ${fault}`;
}
