import { readBounded } from "../../fs/read.js";
import { isObjectId, RefFiles, symbolicTarget } from "../../git/ref-files.js";
import type { GitRunner } from "../../git/repository.js";
import type { Disk } from "../disk.js";
import type { Site } from "../site.js";
import { readGitConfig } from "./config.js";
import { openGitDirectory } from "./open.js";
import { gitDirectoriesOf } from "./pointers.js";

/** The commit that a checkout is on. git is started only for a reftable, and null also stands for its failure. */
export async function findBaseCommit(site: Site, checkout: string, runGit: GitRunner): Promise<string | null> {
  const { disk, settings } = site;
  const directories = gitDirectoriesOf(disk, checkout);
  const inFiles = readBaseCommit(disk, checkout);
  // A run can leave a `.git` that leads anywhere, and git would be given that place to read.
  if (inFiles || !site.isWritableByRuns(directories.common) || !hasReftable(disk, directories.common)) return inFiles;
  const git = openGitDirectory(runGit, { disk, homeRoot: settings.homeRoot }, directories);
  const [id = ""] = await git.lines(["rev-parse", "--verify", "--quiet", "HEAD"]).catch(() => []);
  return isObjectId(id) ? id : null;
}

export function hasReftable(disk: Disk, common: string): boolean {
  const storage = readGitConfig(disk, `${common}/config`).findLast(({ key }) => key === "extensions.refstorage");
  return storage?.value.startsWith("reftable") === true;
}

/** The same from files alone. No link is followed, lest a secret pass for a commit's name. */
export function readBaseCommit(disk: Disk, checkout: string): string | null {
  const { own, common } = gitDirectoriesOf(disk, checkout);
  const refsIn = (directory: string): RefFiles =>
    new RefFiles((name, maxBytes) => {
      const path = `${directory}/${name}`;
      return disk.trace(path).real === path ? readBounded(path, maxBytes) : undefined;
    });
  const head = refsIn(own).value("HEAD");
  const branch = symbolicTarget(head);
  const value = branch?.startsWith("refs/") ? refsIn(common).value(branch) : head;
  return value && isObjectId(value) ? value : null;
}
