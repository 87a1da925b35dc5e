// Which entry of `projects` a run gets. An earlier run must have no say in that, so it rests on nothing that one can
// leave behind: an entry's name is compared as it is written, through no link, and of checkouts inside one another
// the outermost counts, since a run in that one could have made the `.git` of any other.
import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { readBounded, realPathIfAny } from "../fs/read.js";
import { fsPath, isWithin } from "../base/names.js";
import { childOf, expandHome, nameOf, parentOf } from "../base/paths.js";
import { isMadeByRun } from "./made-by-run.js";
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

const POINTER_BYTES = 4096;

/** The directory whose entry applies. */
export function projectOf({ cwd, homeRoot, workspace }: Start): string {
  if (workspace !== undefined) return realOrGiven(workspace);
  const { systemDirectories } = readProfileData<{ systemDirectories: SystemDirectories }>("access");
  const bounds = { homeRoot, accountHome: userHome({}), systemDirectories };
  const checkouts: string[] = [];
  for (let directory = cwd; !whyTooWide(directory, bounds); directory = parentOf(directory)) {
    if (!existsSync(fsPath(childOf(directory, ".git")))) continue;
    if (directory === cwd || !isMadeByRun(directory)) checkouts.push(directory);
  }
  // probe outermost-project: 0
  const outermost = checkouts.length - 1;
  return checkouts[outermost] ?? cwd;
}

/**
 * For a linked worktree, its repository's main checkout, or the repository itself if that is bare. A run may have written
 * the `.git` file, so the repository has to point back: only who can write there can make it.
 */
export function mainCheckoutOf(project: string): string | undefined {
  const dotGit = childOf(project, ".git");
  const own = pointerIn(dotGit);
  if (own === undefined || nameOf(parentOf(own)) !== "worktrees") return undefined;
  // probe worktree-project-points-back: false
  if (pointerIn(`${own}/gitdir`) !== dotGit) return undefined;
  const common = parentOf(parentOf(own));
  return nameOf(common) === ".git" ? parentOf(common) : common;
}

/** The real directory of the path in such a file, with the path's own last name. */
function pointerIn(file: string): string | undefined {
  const text = readBounded(file, POINTER_BYTES)
    ?.toString()
    .replace(/^gitdir: /, "")
    .trimEnd();
  if (!text || text.includes("\0")) return undefined;
  const path = resolve(parentOf(file), text);
  return childOf(realOrGiven(parentOf(path)), nameOf(path));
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
  return `lies inside the checkout ${project}, so that checkout's entry is used. To use this one, add --workspace ${directory}`;
}

export function throughLink(real: string): string {
  return `is named through a symlink, which a run could have made. Name it by its real path, ${real}`;
}

export function realOrGiven(path: string): string {
  return realPathIfAny(path) ?? path;
}
