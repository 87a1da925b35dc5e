import { joinRecords, splitRecords, type GitRepository } from "./repository.js";

/** Those of the paths that git's ignore rules match, tracked or not. They are relative to the top of the checkout. */
export async function ignoredAmong(git: GitRepository, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  // git would take a colon at the start for the magic of a pathspec.
  const asked = paths.map((path) => `./${path}`);
  const result = await git.run(["check-ignore", "--no-index", "--stdin", "-z"], joinRecords(asked, "\0"));
  // Status 1 says that none is ignored.
  if (result.exitCode > 1) throw git.failure(result);
  return splitRecords(result.stdout, "\0").map((path) => path.slice("./".length));
}
