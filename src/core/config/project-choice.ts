// Which entry of `projects` a run gets. An earlier run must have no say in that, so it rests on nothing that one can
// leave behind: an entry's name is compared as it is written, through no link, and of checkouts inside one another
// the outermost counts, since a run in that one could have made the `.git` of any other.
import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { realPathIfAny } from "../fs/read.js";
import { fsPath, isWithin } from "../base/names.js";
import { childOf, expandHome, parentOf } from "../base/paths.js";
import { readProfileData } from "../installation.js";
import { userHome } from "./paths.js";
import { whyTooWide, type SystemDirectories } from "./too-wide.js";

/** Where a run starts, by real paths. */
export interface Start {
  cwd: string;
  homeRoot: string;
  /** If it is named. */
  workspace: string | undefined;
}

/** The directory whose entry applies. */
export function projectOf({ cwd, homeRoot, workspace }: Start): string {
  if (workspace !== undefined) return realOrGiven(workspace);
  const { systemDirectories } = readProfileData<{ systemDirectories: SystemDirectories }>("access");
  const bounds = { homeRoot, accountHome: userHome({}), systemDirectories };
  const checkouts: string[] = [];
  for (let directory = cwd; !whyTooWide(directory, bounds); directory = parentOf(directory)) {
    if (existsSync(fsPath(childOf(directory, ".git")))) checkouts.push(directory);
  }
  // probe outermost-project: 0
  const outermost = checkouts.length - 1;
  return checkouts[outermost] ?? cwd;
}

/** The directory that an entry's name spells. Undefined if it spells none. */
export function directoryOf(name: string, homeRoot: string): string | undefined {
  const path = expandHome(name, homeRoot);
  if (!isAbsolute(path)) return undefined;
  // probe project-by-no-link: realPathIfAny(path)
  return resolve(path);
}

/** Why an entry that its writer may well have meant for this run does not apply, with the remedy. */
export function whyInDoubt(directory: string, project: string, start: Start): string | undefined {
  if (realOrGiven(directory) === project) return throughLink(project);
  if (start.workspace !== undefined || !isWithin(start.cwd, directory) || !isWithin(directory, project))
    return undefined;
  return `lies inside the checkout ${project}, whose entry counts. To use this one, add --workspace ${directory}`;
}

export function throughLink(real: string): string {
  return `is named through a symlink, which a run could have made. Name it by its real path, ${real}`;
}

export function realOrGiven(path: string): string {
  return realPathIfAny(path) ?? path;
}
