// Two of git's commands begin by making a directory, and that is the last moment at which to prepare or to refuse.
import { parentOf } from "../../core/base/paths.js";
import { MADE_BY_RUN } from "../../core/config/made-by-run.js";
import type { StartedRun } from "../baseline/baseline.js";
import { installProtected, makeDirectory, readVersion, Refused } from "../files/versions.js";
import { noteInstalled } from "./holder.js";

const NOTE = `A caged run made this repository. While this file is here, a run that starts in a subdirectory
does not take the whole repository for its workspace. Remove this file if it should.
`;

/** Without a subdirectory, no later run can have a wider workspace because of the repository. */
export function makeRepositoryDirectory(run: StartedRun, dotGit: string): void {
  const path = `${dotGit}/${MADE_BY_RUN}`;
  if (!run.baseline.holes.around(path)) return;
  const note = { content: Buffer.from(NOTE), executable: false };
  makeDirectory(dotGit);
  if (readVersion(path)) return;
  installProtected(path, note, undefined);
  noteInstalled(run, path, undefined, note);
}

/** `git refs migrate` moves the refs first, and only then finds that it may not say so in the config. */
export function refuseMigration({ baseline }: StartedRun, path: string): void {
  // probe migration-refused-early: false
  if (baseline.holes.around(`${parentOf(path)}/config`))
    throw new Refused(
      "A run may not change how a repository stores its refs. Run `git refs migrate` outside the cage.",
    );
}
