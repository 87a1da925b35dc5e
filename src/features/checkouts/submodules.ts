// A submodule is two things: a pointer to a commit, and a directory that git does not look into. An index cannot hold
// both the pointer and the files, so they are compared apart.
import { readdirSync } from "node:fs";
import { fsPath, isWithin } from "../../core/base/names.js";
import type { GitRepository } from "../../core/git/repository.js";
import { borrowing } from "../../core/git/scratch.js";
import { Disk } from "../../core/policy/disk.js";
import { gitDirectoriesOf } from "../../core/policy/git/pointers.js";
import type { Comparison } from "./comparison.js";
import { hasCode } from "../../core/contract/errors.js";
import { askRunsIndex, updateIndex } from "./stage.js";

/** The commit of each submodule, by its path. */
export type Pointers = Map<string, string>;

const POINTER_MODE = "160000";
const LIST = ["ls-files", "-z", "--stage"];
/** For what is no part of the patch. */
const MOST_OUTPUT = 2 ** 30;

/**
 * Takes the pointers out of the index, and returns them. Where a run has checked a submodule out, the files of its commit
 * take the pointer's place, so that only what the run changed in them is in the patch.
 */
export async function openSubmodules(comparison: Comparison): Promise<Pointers> {
  const { git, stored } = comparison;
  const entries = await listIndex(git);
  const inIndex = pointersAmong(entries);
  const pointers = stored.markedPointers() ?? inIndex;
  await updateIndex(git, ["--force-remove"], [...inIndex.keys()]);
  await addFilesOf(comparison, pointers, entries);
  return pointers;
}

/** The pointers as the run has staged or committed them. */
export async function presentPointers(comparison: Comparison, before: Pointers): Promise<Pointers> {
  const { work } = comparison.stored;
  const disk = new Disk();
  if (before.size === 0 && !disk.stat(`${work}/.gitmodules`)) return before;
  const entries = await askRunsIndex(comparison, LIST);
  const present: Pointers = new Map();
  for (const [path, commit] of [...before, ...pointersAmong(entries)]) {
    const directory = `${work}/${path}`;
    if (!isDirectory(disk, directory) || hasEntriesIn(entries, path)) continue;
    // A new one that has files is a nested repository, and those files are in the patch.
    if (before.has(path) || readdirSync(fsPath(directory)).length === 0) present.set(path, commit);
  }
  return present;
}

/** The part of a patch that moves, adds and removes pointers. */
export async function pointerPatch(comparison: Comparison, before: Pointers): Promise<Buffer> {
  const after = await presentPointers(comparison, before);
  if (before.size + after.size === 0) return Buffer.alloc(0);
  const trees = await Promise.all([treeOf(comparison, "before", before), treeOf(comparison, "after", after)]);
  return comparison.git.output(["diff-tree", "--patch", "--full-index", "--ignore-submodules=none", ...trees]);
}

async function addFilesOf(comparison: Comparison, pointers: Pointers, entries: string[]): Promise<void> {
  const { git } = comparison;
  let hasAdded = false;
  for (const [path, commit] of pointers) {
    // A mark has them already.
    if (hasEntriesIn(entries, path)) continue;
    const tree = await copyTree(comparison, path, commit);
    if (tree === undefined) continue;
    await git.output(["read-tree", "-i", `--prefix=${path}/`, tree]);
    hasAdded = true;
  }
  if (!hasAdded) return;
  const nested = pointersAmong(await listIndex(git));
  await updateIndex(git, ["--force-remove"], [...nested.keys()]);
  await addFilesOf(comparison, nested, []);
}

/** Copies a commit's files from the run's clone of a submodule. Undefined if there is no such clone, or it lacks them. */
async function copyTree(comparison: Comparison, path: string, commit: string): Promise<string | undefined> {
  const { git, stored } = comparison;
  const disk = new Disk();
  const directory = `${stored.work}/${path}`;
  if (!isDirectory(disk, directory) || !disk.stat(`${directory}/.git`)) return undefined;
  const { common } = gitDirectoriesOf(disk, directory);
  if (!isWithin(common, stored.work)) return undefined;
  const withClone = git.with({ env: borrowing(`${common}/objects`), maxOutputBytes: MOST_OUTPUT });
  try {
    const [tree = ""] = await withClone.lines(["rev-parse", "--verify", `${commit}^{tree}`]);
    const packing = ["pack-objects", "--quiet", "--revs", "--window=0", "--stdout"];
    const pack = await withClone.output(packing, `${tree}\n`);
    // The run may have stored any bytes under any id, so the ids are computed anew.
    await git.output(["index-pack", "--stdin"], pack);
    return tree;
  } catch (error) {
    if (hasCode(error, "GIT_FAILED")) return undefined;
    throw error;
  }
}

async function treeOf({ git, scratch }: Comparison, name: string, pointers: Pointers): Promise<string> {
  const apart = git.with({ env: { GIT_INDEX_FILE: `${scratch}/pointers-${name}` } });
  const entries = [...pointers].map(([path, commit]) => `${POINTER_MODE} ${commit}\t${path}`);
  await apart.fields(["update-index", "-z", "--index-info"], entries);
  const [tree = ""] = await apart.lines(["write-tree"]);
  return tree;
}

function listIndex(git: GitRepository): Promise<string[]> {
  return git.with({ maxOutputBytes: MOST_OUTPUT }).fields(LIST);
}

/** An entry is `MODE ID STAGE`, a tab and its path. */
function pointersAmong(entries: string[]): Pointers {
  const pointers = entries.filter((entry) => entry.startsWith(POINTER_MODE));
  return new Map(pointers.map((entry) => [pathOf(entry), entry.split(" ")[1] ?? ""]));
}

function hasEntriesIn(entries: string[], directory: string): boolean {
  return entries.some((entry) => pathOf(entry).startsWith(`${directory}/`));
}

function pathOf(entry: string): string {
  return entry.slice(entry.indexOf("\t") + 1);
}

function isDirectory(disk: Disk, path: string): boolean {
  const { real, stats } = disk.trace(path);
  return real === path && stats?.isDirectory() === true;
}
