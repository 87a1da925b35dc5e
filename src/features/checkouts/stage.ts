// `git add --all` would do, but that it starts git in a submodule, with that one's config, and fails at a nested
// repository or stores only its commit's name.
import { copyFileSync, writeFileSync } from "node:fs";
import { mapPaced } from "../../core/base/pace.js";
import { parentOf } from "../../core/base/paths.js";
import type { GitRepository } from "../../core/git/repository.js";
import { makeGitDirectory } from "../../core/git/scratch.js";
import { Disk } from "../../core/policy/disk.js";
import type { Comparison } from "./comparison.js";
import { tooLarge } from "./errors.js";

const READ_LIMIT_GIB = 1;
const NESTING_LIMIT = 16;
const ADD = ["--add", "--remove", "--replace"];

/** Brings the comparison's index, which has no submodule left, up to the workspace's files. */
export async function stageWork(comparison: Comparison): Promise<void> {
  const { git, stored } = comparison;
  const { work } = stored;
  const disk = new Disk();
  const [touched, forced] = await Promise.all([
    git.fields(["diff-files", "--name-only", "-z"]),
    // What a run added with `git add --force`.
    askRunsIndex(comparison, ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]),
  ]);
  const isThere = (name: string): boolean => isFileOrLink(disk, `${work}/${name}`);
  // The entry of a file that is still there stays, since git learns from it which line ends were committed.
  await updateIndex(
    git,
    ["--force-remove"],
    touched.filter((name) => !isThere(name)),
  );
  const edited = touched.filter(isThere);
  const added = [...forced.filter(isThere), ...(await untracked(git, work, stored.baseCommit()))];
  const names = [...new Set([...edited, ...added])];

  const sizes = await mapPaced(names, (name) => disk.stat(`${work}/${name}`)?.size ?? 0);
  if (sizes.reduce((sum, size) => sum + size, 0) > READ_LIMIT_GIB * 2 ** 30)
    throw tooLarge(work, `covers more than ${READ_LIMIT_GIB} GiB of files`);
  const texts = await declaredText(git, edited);
  await updateIndex(
    git,
    ADD,
    names.filter((name) => !texts.has(name)),
  );
  if (texts.size > 0) await updateIndex(keepingLineEnds(comparison), ADD, [...texts]);
}

/** An index that the run has wrecked knows nothing. */
export async function askRunsIndex({ git, stored }: Comparison, args: string[]): Promise<string[]> {
  const index = `${stored.work}/.git/index`;
  const disk = new Disk();
  if (!isFileOrLink(disk, index) || !disk.stat(index)?.isFile()) return [];
  const withRunsIndex = git.with({ env: { GIT_INDEX_FILE: index } });
  return withRunsIndex.fields(args).catch(() => []);
}

export async function updateIndex(git: GitRepository, flags: string[], names: string[]): Promise<void> {
  if (names.length > 0) await git.fields(["update-index", ...flags, "-z", "--stdin"], names);
}

/** The files whose line ends git would turn into LF, even if they were committed with CRLF. */
async function declaredText(git: GitRepository, names: string[]): Promise<Set<string>> {
  if (names.length === 0) return new Set();
  // For each file, its name, an attribute and the value, twice.
  const fields = await git.fields(["check-attr", "-z", "--stdin", "text", "eol"], names);
  const texts = names.filter((_, at) => {
    const [text, eol] = [fields[6 * at + 2], fields[6 * at + 5]];
    return text === "set" || (text === "unspecified" && eol !== "unspecified");
  });
  return new Set(texts);
}

/** Under `text=auto`, git leaves the line ends of a file alone if its committed version has CRLF. */
function keepingLineEnds({ git, stored, scratch }: Comparison): GitRepository {
  const directory = `${scratch}/auto.git`;
  makeGitDirectory(directory);
  copyFileSync(`${stored.base}/config`, `${directory}/config`);
  writeFileSync(`${directory}/info/attributes`, "* text=auto\n");
  return git.with({ env: { GIT_DIR: directory } });
}

/** git lists a nested repository as `name/`, and looks into it only once the index has some entry there. */
async function untracked(git: GitRepository, work: string, anyObject: string): Promise<string[]> {
  let placeholders: string[] = [];
  for (let depth = 0; depth < NESTING_LIMIT; depth++) {
    const names = await git.fields(["ls-files", "-z", "--others", "--exclude-standard"]);
    const more = names.filter((name) => name.endsWith("/")).map((name) => `${name}.runcage-placeholder`);
    if (more.length === 0) {
      await updateIndex(git, ["--force-remove"], placeholders);
      return names;
    }
    const entries = more.map((name) => `100644 ${anyObject}\t${name}`);
    await git.fields(["update-index", "-z", "--index-info"], entries);
    placeholders = placeholders.concat(more);
  }
  throw tooLarge(work, `covers repositories that are nested ${NESTING_LIMIT} deep`);
}

function isFileOrLink(disk: Disk, path: string): boolean {
  const stats = disk.trace(parentOf(path)).real === parentOf(path) ? disk.stat(path) : undefined;
  return stats !== undefined && (stats.isFile() || stats.isSymbolicLink());
}
