import { childOf } from "../../../core/base/paths.js";
import { CageError } from "../../../core/contract/errors.js";
import { ignoredAmong } from "../../../core/git/ignore.js";
import { GitRepository, type GitRunner } from "../../../core/git/repository.js";

/**
 * The directories of a checkout that git ignores, and in which it tracks nothing.
 * None if git cannot say: the snapshot then holds more, never less.
 */
export async function ignoredDirectories(
  runner: GitRunner,
  checkout: string,
  { roots, rulesFile }: { roots: string[]; rulesFile: string },
): Promise<string[]> {
  const options = ["-c", `core.excludesFile=${rulesFile}`, `--work-tree=${checkout}`];
  const withOptions: GitRunner = (command) => runner({ ...command, args: [...options, ...command.args] });
  // A checkout's git directory may lie in another of the trees.
  const git = new GitRepository(withOptions, { cwd: checkout, read: [...roots, rulesFile] });
  try {
    const untracked = await git.fields([
      "ls-files",
      "-z",
      "--others",
      "--ignored",
      "--exclude-standard",
      "--directory",
    ]);
    const directories = untracked.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
    // That list also has each directory that merely holds nothing but ignored files.
    return (await ignoredAmong(git, directories)).map((path) => childOf(checkout, path));
  } catch (error) {
    if (error instanceof CageError && error.code === "GIT_FAILED") return [];
    throw error;
  }
}
