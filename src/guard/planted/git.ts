import { isWithinAny, nameOf, parentOf } from "../../core/base/paths.js";
import { NAME, type Find } from "../../core/helper/walk.js";
import { commonDirectoryOf, gitDirectoriesOf } from "../../core/policy/git/pointers.js";
import { changedNames, contentOf, INDEX_FILE, namesCommits, STORED_REF } from "../baseline/git-state.js";
import { hasGitlinkMode } from "../files/index.js";
import { checkGitFiles } from "./git-files.js";
import { checkSkippedTrees, isBareHead } from "./git-skipped.js";
import { checkUnfinishedWork } from "./git-todo.js";
import type { GitChange, Search } from "./search.js";

/** Lists what the user's next git command would obey. git is started only for a repository that the run has changed. */
export async function checkGit(search: Search, finds: Find[]): Promise<void> {
  const { findings } = search;
  // probe git-layout-planted: remove
  checkLayouts(search, finds);
  const changes = readChanges(search, finds);
  const touched = new Set(changes.filter(({ changed }) => changed.length > 0).map(({ common }) => common));
  const hasSkippedTrees = finds.some(({ flags }) => flags & NAME.skipped);
  const gitlinks: string[][] = [];
  for (const change of changes) {
    const { before, after, checkout, common } = change;
    if (!after.whole) findings.gaps.add(`${after.directory} cannot be searched whole.`);
    await findings.attempt(async () => {
      // probe git-todo-planted: remove
      checkUnfinishedWork(search, change);
      checkGitFiles(search, change);
      if (!before || change.changed.includes("config")) {
        const { plainFilesOf } = await import("./new-clones.js");
        for (const path of plainFilesOf(search, change, finds)) findings.harmless.add(path);
      }
      // All in a new repository is the run's own, unless it was made around files of the user's.
      if (!checkout || (!before && !search.guarded.hasHoleBelow(checkout))) return;
      const hasNewTables = change.changed.some((name) => name.startsWith("reftable/"));
      if (hasNewTables && !after.files.has(`${STORED_REF}HEAD`)) {
        findings.gaps.add(`${common} keeps its refs in a reftable, so new commits were not looked at.`);
      }
      // A run can leave the index alone, and change the repository that one of its gitlinks leads to.
      const needsGitlinks = hasSkippedTrees && mayHaveGitlink(change);
      if (!touched.has(common) && !needsGitlinks) return;
      const { checkStored, gitlinksInIndex } = await import("./git-stored.js");
      if (touched.has(common) && search.knowsPast) gitlinks.push(await checkStored(search, change, checkout));
      else if (change.changed.some((name) => INDEX_FILE.test(name) || namesCommits(name))) {
        findings.gaps.add(`What was staged or committed in ${checkout} was not looked at.`);
      }
      if (needsGitlinks) gitlinks.push(await gitlinksInIndex(search, change, checkout));
    });
  }
  // probe git-gitlink-followed: []
  const linked = gitlinks.flat();
  await findings.attempt(() => checkSkippedTrees(search, finds, linked));
  if (touched.size === 0 || !search.knowsPast) return;
  const { unsignedWarnings } = await import("./git-unsigned.js");
  findings.warnings.push(...(await unsignedWarnings(search, changes)));
}

/** git takes any directory with the right names in it for a git directory. */
function checkLayouts(search: Search, finds: Find[]): void {
  const { disk, findings, guarded, sinceMs } = search;
  for (const { path } of finds.filter((find) => isBareHead(search, find.path))) {
    const directory = parentOf(path);
    const isUsers = (name: string): boolean => !!guarded.holeAround(`${directory}/${name}`);
    const isOld = Math.max(disk.stat(directory)?.ctimeMs ?? 0, disk.stat(path)?.ctimeMs ?? 0) < sinceMs;
    const pointer = disk.stat(`${directory}/commondir`);
    if (pointer && !isUsers("commondir") && (!isOld || pointer.ctimeMs >= sinceMs)) {
      const reason = "makes git take this directory for a repository, with a config from elsewhere";
      findings.add(`${directory}/commondir`, reason);
    } else if (!pointer && !isOld && !isUsers("config") && !disk.stat(`${directory}/config`)) {
      findings.add(path, "makes git take this directory for a repository");
    }
  }
}

function readChanges({ run, disk, trees, guarded, git }: Search, finds: Find[]): GitChange[] {
  const known = run.baseline.git;
  const checkouts = finds.flatMap(({ path }) => (nameOf(path) === ".git" ? parentOf(path) : []));
  const found = new Map(checkouts.map((checkout) => [gitDirectoriesOf(disk, checkout).own, checkout]));
  const pending = new Set([...known.keys(), ...found.keys()]);
  const changes: GitChange[] = [];
  for (const directory of pending) {
    const isWritable = isWithinAny(directory, trees) && !guarded.holeAround(directory);
    if (!isWritable || !disk.stat(directory)?.isDirectory()) continue;
    const before = known.get(directory);
    // A `.git` file that names a whole tree is planted as it is, and that tree is no git directory to go through.
    if (!before && trees.includes(directory)) continue;
    const after = git.stateOf(directory);
    for (const nested of after.nested) pending.add(nested);
    const checkout = before ? before.checkout : found.get(directory);
    const common = before?.common ?? commonDirectoryOf(disk, directory);
    changes.push({ before, after, common, checkout, changed: changedNames(before, after) });
  }
  return changes;
}

/** Spares nearly every run the parsing of an index that it has not changed. */
function mayHaveGitlink({ before, after, changed }: GitChange): boolean {
  return [...after.files.keys()].some((name) => {
    if (!INDEX_FILE.test(name)) return false;
    const known = changed.includes(name) ? undefined : before?.contents.get(name);
    const bytes = known ?? contentOf(after, name);
    return bytes !== undefined && hasGitlinkMode(bytes);
  });
}
