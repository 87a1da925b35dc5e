import { isWithin } from "../../base/names.js";
import { childOf, isBelow } from "../../base/paths.js";
import { packageRoot } from "../../installation.js";
import { pathsOf } from "../data.js";
import { join, protect, warning, type Found } from "../found.js";
import type { Site } from "../site.js";

// probe own-files-protected: []
const OWN_FILES = ["dist", "profiles", "package.json"];

/** Protects what the session loads from the home root. */
export function homeFiles(site: Site): Found {
  // probe home-directories-protected: []
  const listed = pathsOf(site.data.startup.home).map((path) => childOf(site.settings.homeRoot, path));
  return join([...listed, ...dotfiles(site), ...pathEntries(site)].map((path) => protect(site, path, "startup-file")));
}

export function protectSetting(site: Site): Found {
  return join(site.settings.protect.map((path) => protect(site, path, "protect-setting")));
}

/** Protects runcage's own installation. */
export function ownFiles(site: Site): Found {
  const root = site.disk.trace(packageRoot).real;
  const files = OWN_FILES.map((name) => protect(site, childOf(root, name), "runcage"));
  const tree = site.trees.find((each) => isWithin(root, each));
  if (!tree) return join(files);
  const cause = `runcage is installed inside ${tree}, which the run can write. Its own files are protected, but not its dependencies or the link that starts it`;
  return join([
    ...files,
    warning("INSTALLED_IN_WORKSPACE", `${cause}. Install it outside: npm install --global runcage.`),
  ]);
}

function dotfiles(site: Site): string[] {
  const { disk, settings } = site;
  const { homeRoot } = settings;
  // probe dotfiles-protected: []
  const hidden = disk.list(homeRoot).flatMap((name) => (name.startsWith(".") ? childOf(homeRoot, name) : []));
  // A dotfile manager links single entries of these into a checkout.
  const linked = [".config", ".local/bin", "bin"].flatMap((path) =>
    disk.links(disk.trace(childOf(homeRoot, path)).real),
  );
  return [...hidden, ...linked].filter((path) => {
    const { real } = disk.trace(path);
    // A hidden directory that merely holds the workspace, such as ~/.worktrees, is no start-up file.
    return !isWithin(homeRoot, real) && (real !== path || !site.holdsTree(real));
  });
}

// probe path-directories-protected: []
function pathEntries({ settings, disk, trees, workspaces }: Site): string[] {
  return (settings.hostEnv.PATH?.split(":") ?? []).filter((entry) => {
    const real = entry.startsWith("/") ? disk.trace(entry).real : "";
    // A project's own `node_modules/.bin` is on PATH under npm, and has to stay writable.
    const inTree = workspaces.includes(real) || trees.some((tree) => isBelow(real, tree));
    return isBelow(real, settings.homeRoot) && !inTree;
  });
}
