import { isWithinAny, nameOf, parentOf } from "../../core/base/paths.js";
import { NAME, type Find } from "../../core/helper/walk.js";
import { gitDirectoriesOf, readPointer } from "../../core/policy/git/pointers.js";
import { gitFor } from "./ask-git.js";
import type { GitBefore } from "./git-before.js";
import { checkGitFiles } from "./git-files.js";
import { INDEX, readIndex } from "./git-index.js";
import { checkSkippedTrees, isBareHead, type Walker } from "./git-skipped.js";
import { changedNames, contentOf, readGitState } from "./git-state.js";
import { checkStored } from "./git-stored.js";
import { checkUnfinishedWork } from "./git-todo.js";
import { GITLINK } from "./guarded.js";
import type { GitChange, Scene } from "./scene.js";

/** A gitlink's mode, as an index stores it. */
const GITLINK_BYTES = Buffer.of(0, 0, 0xe0, 0);
/** This version of the index leaves out the start that a name shares with the one before. */
const SHORTENED_NAMES = 4;

/** Lists what the user's next git command would obey. git is started only for a repository that the run has changed. */
export async function checkGit(
  scene: Scene,
  known: Map<string, GitBefore>,
  finds: Find[],
  walk: Walker,
): Promise<GitChange[]> {
  const { findings, guarded } = scene;
  checkLayouts(scene, finds);
  const changes = readChanges(scene, known, finds);
  const gitlinks: string[][] = [];
  for (const change of changes) {
    const { before, after, checkout, common } = change;
    if (!after.whole) findings.gaps.add(`${after.directory} cannot be searched whole.`);
    await findings.attempt(async () => {
      checkUnfinishedWork(scene, change);
      checkGitFiles(scene, change);
      // All in a new repository is the run's own, unless it was made around files of the user's.
      if (!checkout || (!before && !guarded.hasHoleBelow(checkout))) return;
      const family = changes.filter((each) => each.common === common);
      const touched = family.some(({ changed }) => changed.length > 0);
      gitlinks.push(touched ? await checkStored(scene, change, family) : []);
      if (gitlinks.at(-1)?.length === 0) gitlinks.push(await oldGitlinks(scene, change, finds));
    });
  }
  await findings.attempt(() => checkSkippedTrees(scene, walk, finds, gitlinks.flat()));
  return changes;
}

/** git takes any directory with the right names in it for a git directory. */
function checkLayouts(scene: Scene, finds: Find[]): void {
  const { disk, findings, guarded } = scene;
  for (const { path } of finds.filter((find) => isBareHead(scene, find.path))) {
    const directory = parentOf(path);
    const isUsers = (name: string): boolean => !!guarded.holeAround(`${directory}/${name}`);
    const isOld = Math.max(disk.stat(directory)?.ctimeMs ?? 0, disk.stat(path)?.ctimeMs ?? 0) < scene.sinceMs;
    const pointer = disk.stat(`${directory}/commondir`);
    if (pointer && !isUsers("commondir") && (!isOld || pointer.ctimeMs >= scene.sinceMs)) {
      findings.add(
        `${directory}/commondir`,
        "makes git take this directory for a repository, with a config from elsewhere",
      );
    } else if (!pointer && !isOld && !isUsers("config") && !disk.stat(`${directory}/config`)) {
      findings.add(path, "makes git take this directory for a repository");
    }
  }
}

function readChanges({ disk, trees, guarded }: Scene, known: Map<string, GitBefore>, finds: Find[]): GitChange[] {
  const checkouts = finds.flatMap(({ path }) => (nameOf(path) === ".git" ? parentOf(path) : []));
  const found = new Map(checkouts.map((checkout) => [gitDirectoriesOf(disk, checkout).own, checkout]));
  const pending = new Set([...known.keys(), ...found.keys()]);
  const changes: GitChange[] = [];
  for (const directory of pending) {
    if (!isWithinAny(directory, trees) || guarded.holeAround(directory) || !disk.stat(directory)?.isDirectory())
      continue;
    const before = known.get(directory);
    // A `.git` file that names a whole tree is planted as it is, and that tree is no git directory to go through.
    if (!before && trees.includes(directory)) continue;
    const after = readGitState(directory);
    for (const nested of after.nested) pending.add(nested);
    const checkout = before ? before.checkout : found.get(directory);
    const common = before?.common ?? readPointer(disk, `${directory}/commondir`) ?? directory;
    changes.push({ before, after, common, checkout, changed: changedNames(before, after) });
  }
  return changes;
}

/** A run can leave the index alone and change the repository that it leads to. Few indexes have a gitlink worth asking for. */
async function oldGitlinks(scene: Scene, change: GitChange, finds: Find[]): Promise<string[]> {
  const { before, after, checkout } = change;
  const skipped = new Set(finds.flatMap(({ flags, path }) => (flags & NAME.skipped ? nameOf(path) : [])));
  const mayLeadIntoOne = (name: string): boolean => {
    const index = before?.contents.get(name) ?? contentOf(after, name);
    if (!index?.includes(GITLINK_BYTES)) return false;
    return index[7] === SHORTENED_NAMES || [...skipped].some((tree) => index.includes(tree));
  };
  if (skipped.size === 0 || ![...after.files.keys()].filter((name) => INDEX.test(name)).some(mayLeadIntoOne)) return [];
  const entries = await readIndex(gitFor(scene, change));
  return entries.filter(({ mode }) => mode === GITLINK).map(({ name }) => `${checkout}/${name}`);
}
