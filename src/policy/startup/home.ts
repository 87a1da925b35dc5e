import { packageRoot } from "../../config/installation.js";
import { isWithin } from "../../base/names.js";
import { pathsOf } from "../data.js";
import { childOf, isBelow, isWithinAny } from "../../base/paths.js";
import type { Survey } from "../survey-state.js";
import { protectSourcedFiles } from "./sourced.js";

const OWN_FILES = ["dist", "profiles", "package.json"];

/** Protects what the session loads from the home root, and the paths under `protect`. */
export function protectHome(survey: Survey, workspace: string | undefined): void {
  const { settings, disk, data } = survey;
  const { homeRoot } = settings;
  for (const path of settings.protect) survey.protect(path, "protect-setting");
  protectRuncage(survey);
  if (!settings.protectStartup) return;
  for (const path of pathsOf(data.startup.home)) survey.protect(childOf(homeRoot, path), "startup-file");
  const dotfiles = disk
    .list(homeRoot)
    .filter((name) => name.startsWith("."))
    .map((name) => childOf(homeRoot, name));
  // A dotfile manager links single entries of these into a checkout.
  const linked = [".config", ".local/bin", "bin"].flatMap((path) =>
    disk.links(disk.trace(childOf(homeRoot, path)).real),
  );
  for (const path of [...dotfiles, ...linked]) {
    const { real } = disk.trace(path);
    // A hidden directory that merely holds the workspace, such as ~/.worktrees, is no start-up file.
    if (!isWithin(homeRoot, real) && (real !== path || !survey.holdsTree(real))) survey.protect(path, "startup-file");
  }
  for (const entry of settings.hostEnv.PATH?.split(":") ?? []) {
    const real = entry.startsWith("/") ? disk.trace(entry).real : "";
    // A project's own `node_modules/.bin` is on PATH under npm, and has to stay writable.
    const inTree = real === workspace || survey.trees.some((tree) => isBelow(real, tree));
    if (isBelow(real, homeRoot) && !inTree) survey.protect(entry, "startup-file");
  }
  protectSourcedFiles(survey);
}

function protectRuncage(survey: Survey): void {
  const root = survey.disk.trace(packageRoot).real;
  for (const name of OWN_FILES) survey.protect(childOf(root, name), "runcage");
  if (!isWithinAny(root, survey.trees)) return;
  const tree = survey.trees.find((each) => isWithin(root, each));
  survey.warn(
    "INSTALLED_IN_WORKSPACE",
    `runcage is installed inside ${tree}, which the run can write. Its own files are protected, but not its dependencies or the link that starts it. Install it outside: npm install --global runcage.`,
  );
}
