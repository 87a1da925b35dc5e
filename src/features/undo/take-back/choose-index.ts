// An index goes back entry by entry, so that what others have staged stays staged.
import { writeFileSync } from "node:fs";
import { parentOf } from "../../../core/base/paths.js";
import { hasCode } from "../../../core/contract/errors.js";
import { readWithoutLinks } from "../../../core/fs/read.js";
import { GitRepository, type GitRunner } from "../../../core/git/repository.js";
import { makeGitDirectory, withScratchDirectory } from "../../../core/git/scratch.js";
import { isSameButForMark, isSameStaged, namesThatDiffer, stagedIn, type Staged } from "../git/saved-index.js";
import type { Change, Entry } from "../store/entry.js";
import { LARGEST_PARSED } from "../store/trees.js";
import type { Choice } from "./choice.js";

/** Of an entry's flags. The others are marks that `git update-index --index-info` cannot set. */
const STAGE_BITS = 0x3000;

/** True if the index is to change. */
export async function chooseIndex(choice: Choice, change: Change, runner: GitRunner): Promise<boolean> {
  const { trees, record, findings, present } = choice.undoing;
  const { path } = change;
  const [before, after, now] = [record.before, choice.undoing.after, present].map((each) =>
    stagedIn(trees, each, path),
  );
  const count = choice.tasks.length;
  if (
    !before ||
    !after ||
    !now ||
    (change.before?.mode !== change.after?.mode && change.before?.content === change.after?.content)
  ) {
    choice.consider(change);
    return choice.tasks.length > count;
  }
  const authorOf = (name: string): ReturnType<Choice["authorOf"]> =>
    findings.staged[path]?.[name] ?? choice.authorOf(path);
  const open = namesThatDiffer(before, after).filter((name) => !isSameStaged(before, now, name));
  const chosen = open.filter((name) => choice.isMeant(authorOf(name)));
  if (chosen.length < open.length) choice.keep(path, "others");
  if (chosen.length === 0) return false;
  const isUnsafe = (name: string): boolean => choice.isShared(authorOf(name)) || !isSameButForMark(after, now, name);
  if (chosen.some(isUnsafe) || !record.after) choice.conflicts.add(path);

  // probe undo-merges-index: true
  const isAllOfIt = namesThatDiffer(before, now).length === chosen.length;
  const wanted = isAllOfIt ? change.before : await merged(choice, path, { before, now, chosen }, runner);
  // The old index is then all that can come back, at the cost of what others have staged.
  if (!isAllOfIt && !wanted) choice.conflicts.add(path);
  choice.take({ ...change, before: wanted ?? change.before });
  return true;
}

/** Stores the present index with the chosen entries as they were. Undefined if git cannot make that. */
async function merged(
  choice: Choice,
  path: string,
  { before, now, chosen }: { before: Staged; now: Staged; chosen: string[] },
  runner: GitRunner,
): Promise<Entry | undefined> {
  const { trees } = choice.undoing;
  const entry = choice.now(path);
  const entries = chosen.flatMap((name) => (before.get(name) ?? []).map((staged) => ({ ...staged, name })));
  const idLength = (entries[0] ?? [...now.values()][0]?.[0])?.id.length ?? 40;
  if (!entry || entries.some(({ flags }) => flags & ~STAGE_BITS)) return undefined;
  const removals = chosen.map((name) => `0 ${"0".repeat(idLength)} 0\t${name}`);
  const additions = entries.map(({ mode, id, stage, name }) => `${mode.toString(8)} ${id} ${stage}\t${name}`);
  const bytes = await withScratchDirectory(async (directory) => {
    const gitDirectory = `${directory}/.git`;
    makeGitDirectory(gitDirectory, idLength === 64 ? { "extensions.objectformat": "sha256" } : {});
    for (const [name, file] of trees.list(choice.now(parentOf(path)))) {
      if (/^(?:index|sharedindex\.[0-9a-f]+)$/.test(name))
        writeFileSync(`${gitDirectory}/${name}`, trees.bytes(file) ?? "");
    }
    const git = new GitRepository(runner, { cwd: directory, write: [directory], env: { GIT_DIR: gitDirectory } });
    try {
      await git.fields(
        ["update-index", "--no-split-index", "--add", "--replace", "-z", "--index-info"],
        [...removals, ...additions],
      );
    } catch (error) {
      if (hasCode(error, "GIT_FAILED")) return undefined;
      throw error;
    }
    return readWithoutLinks(`${gitDirectory}/index`, LARGEST_PARSED);
  });
  return bytes && { ...entry, content: trees.objects.put(bytes), size: bytes.length };
}
