// `git add --all` would do, but that it starts git in a submodule, with that one's config, and fails at a nested
// repository or stores only its commit's name.
import { CageError } from "../../core/contract/errors.js";
import { mapPaced } from "../../core/base/pace.js";
import { parentOf } from "../../core/base/paths.js";
import type { GitRepository } from "../../core/git/repository.js";
import { Disk } from "../../core/policy/disk.js";

const READ_LIMIT_GIB = 1;
const NESTING_LIMIT = 16;

/** Brings an index of the base commit up to the workspace's files. */
export async function stageWork(git: GitRepository, work: string, commit: string): Promise<void> {
  const disk = new Disk();
  const [touched, forced] = await Promise.all([
    git.fields(["diff-files", "--name-only", "-z", "--ignore-submodules=all"]),
    trackedThoughIgnored(git, disk, work),
  ]);
  await update(git, ["--force-remove"], touched);
  const files = [...touched, ...forced].filter((name) => isFileOrLink(disk, `${work}/${name}`));
  const names = [...new Set([...files, ...(await untracked(git, work, commit))])];

  const sizes = await mapPaced(names, (name) => disk.stat(`${work}/${name}`)?.size ?? 0);
  if (sizes.reduce((sum, size) => sum + size, 0) > READ_LIMIT_GIB * 2 ** 30)
    throw tooLarge(work, `covers more than ${READ_LIMIT_GIB} GiB of files`);
  await update(git, ["--add", "--remove", "--replace"], names);
}

export function tooLarge(work: string, why: string): CageError {
  const remedy = "Have a run remove what does not belong in it, or list that in .gitignore";
  return new CageError("PATCH_TOO_LARGE", `The patch of ${work} ${why}. ${remedy}.`);
}

/** What a run added with `git add --force`. Only its own index knows, and one that it has wrecked knows nothing. */
async function trackedThoughIgnored(git: GitRepository, disk: Disk, work: string): Promise<string[]> {
  const index = `${work}/.git/index`;
  if (!isFileOrLink(disk, index) || !disk.stat(index)?.isFile()) return [];
  const withRunsIndex = git.with({ env: { GIT_INDEX_FILE: index } });
  return withRunsIndex.fields(["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]).catch(() => []);
}

/** git lists a nested repository as `name/`, and looks into it only once the index has some entry there. */
async function untracked(git: GitRepository, work: string, anyObject: string): Promise<string[]> {
  let placeholders: string[] = [];
  for (let depth = 0; depth < NESTING_LIMIT; depth++) {
    const names = await git.fields(["ls-files", "-z", "--others", "--exclude-standard"]);
    const more = names.filter((name) => name.endsWith("/")).map((name) => `${name}.runcage-placeholder`);
    if (more.length === 0) {
      await update(git, ["--force-remove"], placeholders);
      return names;
    }
    const entries = more.map((name) => `100644 ${anyObject}\t${name}`);
    await git.fields(["update-index", "-z", "--index-info"], entries);
    placeholders = placeholders.concat(more);
  }
  throw tooLarge(work, `covers repositories that are nested ${NESTING_LIMIT} deep`);
}

async function update(git: GitRepository, flags: string[], names: string[]): Promise<void> {
  if (names.length > 0) await git.fields(["update-index", ...flags, "-z", "--stdin"], names);
}

function isFileOrLink(disk: Disk, path: string): boolean {
  const stats = disk.trace(parentOf(path)).real === parentOf(path) ? disk.stat(path) : undefined;
  return stats !== undefined && (stats.isFile() || stats.isSymbolicLink());
}
