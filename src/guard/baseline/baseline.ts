// What the guard knows of the time before a run. Vetted writes and the search for planted files both compare with it.
import { from, isBelow, isWithinAny, nameOf, parentOf } from "../../core/base/paths.js";
import { readBounded } from "../../core/fs/read.js";
import { symbolicTarget } from "../../core/git/ref-files.js";
import type { GitRunner } from "../../core/git/repository.js";
import type { Disk } from "../../core/policy/disk.js";
import { readGitConfig } from "../../core/policy/git/config.js";
import { readBaseCommit } from "../../core/policy/git/head.js";
import { commonDirectoryOf, readPointer } from "../../core/policy/git/pointers.js";
import type { Repository } from "../../core/policy/git/repositories.js";
import type { Policy } from "../../core/policy/policy.js";
import {
  contentOf,
  INDEX_FILE,
  namesCommits,
  readGitState,
  readReftables,
  STORED_REF,
  type GitState,
} from "./git-state.js";
import { rememberWatched } from "./watched.js";

/** The little of a survey that is needed later. The rest would burden the garbage collector for as long as the run lasts. */
interface Baseline extends Pick<Policy, "site" | "holes" | "lifted"> {
  closedDirectories: string[];
  /** The inode of each writable tree, since the search goes by path. */
  treeInodes: Map<string, string | undefined>;
  /** The git directories that the run can write, by their path. */
  git: Map<string, GitBefore>;
  ignores: IgnoresBefore[];
  /** What the start-up files that stay writable held, by their path. */
  watched: Map<string, string>;
}

/** The run that is being guarded. */
export interface StartedRun {
  id: string;
  startedAt: Date;
  workspace: string;
  privateDirectory: string;
  baseline: Baseline;
  stateDir: string;
  runGit: GitRunner;
}

/** A git directory as the run found it. Its `contents` are those of the files that have to be compared afterwards. */
export interface GitBefore extends GitState {
  /** The directory with its objects and branches: itself, unless it is a linked worktree's. */
  common: string;
  checkout: string | undefined;
  /** The commit that the checkout was on. */
  head: string | null;
}

export interface IgnoresBefore {
  checkout: string;
  common: string;
  secrets: string[];
  files: IgnoreFiles;
}

/** The ignore files that decide on a checkout's secrets, by their path. `info/exclude` goes by `EXCLUDE`. */
export type IgnoreFiles = Map<string, Buffer>;

export const EXCLUDE = "exclude";
const COMPARED = ["shallow", "objects/info/alternates"];
/** A ref past this number is read afterwards if it has not changed. Otherwise its old commits may pass for the run's. */
const LOOSE_REF_LIMIT = 200;
const IGNORE_FILE_LIMIT = 1 << 20;

/** Call before the command starts. git is started only for a reftable. */
export async function baselineOf(policy: Policy, runGit: GitRunner): Promise<Baseline> {
  const { site, holes, lifted, repositories } = policy;
  const { disk } = site;
  const secrets = holes.all.flatMap(({ path, kind }) => (kind === "secret" && disk.stat(path) ? path : []));
  const git = rememberGit(disk, site.trees, repositories);
  await readReftables([...git.values()], runGit, site.settings.homeRoot);
  for (const state of git.values()) state.head ??= storedHead(state);
  return {
    site: site.afresh(),
    holes,
    lifted,
    closedDirectories: secrets.filter((path) => disk.stat(path)?.isDirectory()),
    treeInodes: new Map(site.trees.map((tree) => [tree, disk.identity(tree)])),
    git,
    watched: rememberWatched(
      disk,
      policy.watched.filter((path) => !holes.around(disk.trace(path).real)),
    ),
    ignores: [...git.values()].flatMap(({ checkout, common }) =>
      checkout ? rememberIgnores(disk, checkout, common, secrets) : [],
    ),
  };
}

export function readIgnoreFiles(disk: Disk, { checkout, common, secrets }: Omit<IgnoresBefore, "files">): IgnoreFiles {
  const paths = new Set(secrets.length > 0 ? [disk.trace(`${common}/info/exclude`).real] : []);
  for (const secret of secrets) {
    for (let at = secret; isBelow(at, checkout); at = parentOf(at)) paths.add(`${parentOf(at)}/.gitignore`);
  }
  const files: IgnoreFiles = new Map();
  // git does not follow a .gitignore that is a link.
  for (const path of [...paths].filter((each) => disk.stat(each)?.isFile())) {
    // What is too long to read may hold anything.
    const content = readBounded(path, IGNORE_FILE_LIMIT) ?? Buffer.from("!*\n");
    files.set(path.endsWith("/.gitignore") ? path : EXCLUDE, content);
  }
  return files;
}

function rememberIgnores(disk: Disk, checkout: string, common: string, all: string[]): IgnoresBefore {
  const secrets = all.filter((path) => isBelow(path, checkout) && !isBelow(path, common));
  return { checkout, common, secrets, files: readIgnoreFiles(disk, { checkout, common, secrets }) };
}

/** Takes in the git directories of submodules and linked worktrees too. */
function rememberGit(disk: Disk, trees: string[], repositories: Repository[]): Map<string, GitBefore> {
  const checkouts = new Map(repositories.map(({ own, checkout }) => [own, checkout]));
  const pending = new Set(repositories.flatMap(({ own, common }) => [common, own]));
  const remembered = new Map<string, GitBefore>();
  for (const directory of pending) {
    if (!isWithinAny(directory, trees) || !disk.stat(directory)?.isDirectory()) continue;
    const state = readGitState(directory);
    readComparedFiles(state);
    for (const nested of state.nested) pending.add(nested);
    // A run can leave a `.git` file that names the same directory, so the directory's own word comes first.
    const checkout = checkoutOf(disk, directory) ?? checkouts.get(directory);
    remembered.set(directory, {
      ...state,
      common: commonDirectoryOf(disk, directory),
      checkout,
      head: checkout ? readBaseCommit(disk, checkout) : null,
    });
  }
  return remembered;
}

function storedHead({ contents }: GitState): string | null {
  const valueOf = (name: string): string | undefined => contents.get(STORED_REF + name)?.toString();
  const head = valueOf("HEAD");
  const branch = symbolicTarget(head);
  return (branch === undefined ? head : valueOf(branch)) ?? null;
}

function readComparedFiles(state: GitState): void {
  const names = [...state.files.keys()];
  // In this order, branches come before remotes and tags.
  const refs = names.filter((name) => name.startsWith("refs/")).sort();
  const isCompared = (name: string): boolean => namesCommits(name) || INDEX_FILE.test(name) || COMPARED.includes(name);
  const others = names.filter((name) => !name.startsWith("refs/") && isCompared(name));
  for (const name of [...others, ...refs.slice(0, LOOSE_REF_LIMIT)]) contentOf(state, name);
}

/** A run in a linked worktree can also write the indexes of the other checkouts, which the survey has not seen. */
function checkoutOf(disk: Disk, directory: string): string | undefined {
  const dotGit = readPointer(disk, `${directory}/gitdir`);
  if (dotGit) return parentOf(dotGit);
  const worktree = readGitConfig(disk, `${directory}/config`).findLast(({ key }) => key === "core.worktree");
  if (worktree) return disk.trace(from(directory, worktree.value)).real;
  return nameOf(directory) === ".git" ? parentOf(directory) : undefined;
}
