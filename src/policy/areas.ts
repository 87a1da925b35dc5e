import type { Problem } from "../base/errors.js";
import { isWithin } from "../base/names.js";
import type { Settings } from "../contract/settings.js";
import { allowlistProblems, readAllowlist } from "./allowlist.js";
import { closeCredentials } from "./credentials.js";
import type { PolicyData } from "./data.js";
import { outerGitDirectory } from "./git/pointers.js";
import type { Crontab } from "./startup/crontab.js";
import { protectHome } from "./startup/home.js";
import { protectScheduled } from "./startup/scheduled.js";
import { Survey } from "./survey-state.js";
import { findWorkspace, workspaceProblems } from "./workspace.js";

/** The first half of a survey, which needs no walk: the writable trees, and the holes that are known by their place. */
export interface Areas {
  survey: Survey;
  /** In `project`. */
  workspace: string | undefined;
  problems: Problem[];
}

/** Reading these would open other programs' terminals, and no walk could search them. */
const UNREADABLE = ["/dev/pts", "/proc"];

export function surveyAreas(settings: Settings, data: PolicyData, crontab: Crontab): Areas {
  const survey = new Survey(settings, data);
  const workspace = settings.profile === "project" ? findWorkspace(survey) : undefined;
  const gitDirectory = workspace && outerGitDirectory(survey.disk, workspace);
  const projectTrees = [workspace, gitDirectory].filter((path) => path !== undefined);
  const allowlist = readAllowlist(survey);
  survey.trees.push(...new Set([...projectTrees, ...allowlist.flatMap(({ path, fault }) => (fault ? [] : path))]));

  for (const directory of [settings.homeRoot, `${settings.homeRoot}/.config`, ...projectTrees])
    survey.disk.preload(directory);
  closeCredentials(survey);
  protectHome(survey, workspace);
  if (settings.protectStartup) protectScheduled(survey, workspace, "text" in crontab ? crontab.text : "");
  if ("failure" in crontab) {
    const remedy = "List any script of it that lies in a writable tree under `protect`.";
    survey.warn("CRONTAB_UNREADABLE", `The crontab could not be read (${crontab.failure}). ${remedy}`);
  }
  const problems = [
    ...projectTrees.flatMap((path) => workspaceProblems(survey, path)),
    ...allowlistProblems(survey, allowlist),
    ...readProblems(survey),
  ];
  return { survey, workspace, problems };
}

function readProblems({ settings, disk }: Survey): Problem[] {
  return settings.read.flatMap((path, index): Problem | [] => {
    const { real, stats } = disk.trace(path);
    const special = UNREADABLE.some(
      (directory) => isWithin(directory, real) || (isWithin(real, directory) && real.startsWith("/dev/")),
    );
    if (!special && (!stats || stats.isFile() || stats.isDirectory())) return [];
    const message = `read entry ${path} is or holds a device, a socket or /proc. Name the files or directories that are needed.`;
    return { code: "CONFIG_INVALID", message, key: ["read", index] };
  });
}
