import { CageError } from "../../../core/contract/errors.js";
import { decodeName, encodeName } from "../../../core/base/names.js";
import { childOf } from "../../../core/base/paths.js";
import { cagedGit, type GitRequest } from "../../../core/enforce/caged-git.js";

export interface IgnoreQuestion extends Pick<GitRequest, "helper" | "hostEnv"> {
  /** All saved trees, since a checkout's git directory may be in another. */
  roots: string[];
  /** A file with the user's own ignore rules. */
  userRules: string;
}

/**
 * The directories of a checkout that git ignores, and in which it tracks nothing.
 * None if git cannot say: the snapshot then holds more, never less.
 */
export async function ignoredDirectories(checkout: string, question: IgnoreQuestion): Promise<string[]> {
  const { roots, userRules, ...cage } = question;
  const git = async (args: string[], input: string[] = []): Promise<string[]> => {
    const { stdout } = await cagedGit({
      ...cage,
      args: ["-c", "core.fsmonitor=false", "-c", `core.excludesFile=${userRules}`, `--work-tree=${checkout}`, ...args],
      cwd: checkout,
      read: [...roots, userRules],
      input: encodeName(input.map((path) => `./${path}\0`).join("")),
    });
    return decodeName(stdout).split("\0").slice(0, -1);
  };
  try {
    const untracked = await git(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    const directories = untracked.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
    if (directories.length === 0) return [];
    // That list also has each directory that merely holds nothing but ignored files.
    const matched = new Set(await git(["check-ignore", "-z", "--no-index", "--stdin"], directories));
    return directories.filter((path) => matched.has(`./${path}`)).map((path) => childOf(checkout, path));
  } catch (error) {
    if (error instanceof CageError && error.code === "GIT_FAILED") return [];
    throw error;
  }
}
