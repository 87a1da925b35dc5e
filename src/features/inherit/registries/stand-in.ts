import { nameOf } from "../../../core/base/paths.js";
import { commandLineOf } from "../../../core/base/processes.js";
import type { Reply } from "../../../core/helper/questions.js";
import { wildcardPattern } from "../../../core/base/wildcards.js";
import type { ReadNote } from "../../../core/run/denials.js";
import type { PlannedRun } from "../../../core/run/feature.js";
import { EMPTY_STAND_IN, replyWithFile } from "../../../core/run/stand-in-file.js";
import type { PackageManager } from "../shared/schema.js";

const NOTE: ReadNote = {
  served: true,
  text: "The run has its settings in a copy without tokens, so the package manager got an empty file here.",
};

/** Gives a package manager an empty file in place of the user's, which it insists on reading. Any other program is refused. */
export function serveEmptyFile(run: PlannedRun, manager: PackageManager, path: string, thread: number): Reply {
  if (!isSearchedBy(manager, thread)) return { allowed: false };
  run.denials.noteRead(path, NOTE);
  return replyWithFile(run.privateDirectory, EMPTY_STAND_IN);
}

/** Yarn and Bundler are scripts, so the name may follow that of an interpreter and its flag. */
function isSearchedBy({ searchedBy = [] }: PackageManager, thread: number): boolean {
  const words = commandLineOf(thread).slice(0, 3);
  return words.some((word) => wildcardPattern(searchedBy).test(nameOf(word)));
}
