// Which program is asking. All of this is a hint, against accidents: whoever poses as a program gains only what it would.
import { nameOf } from "../../core/base/paths.js";
import { commandLineOf } from "../../core/base/processes.js";
import { readLink } from "../../core/fs/read.js";

/** These replace a file by removing it first. */
const COPIERS = ["cp", "install", "tar"];
/** These mean the removal, and are better served by an error. */
const REMOVERS = ["rm", "unlink", "mv", "find", "busybox", "coreutils"];

/** Tells git from `rm` and `cp`. */
export function isGit(thread: number): boolean {
  return /^git(?:-(?!lfs$)[a-z-]+)?$/.test(programOf(thread));
}

/** Whether that thread is a git with all of these words on its command line. */
export function isGitDoing(thread: number, ...words: string[]): boolean {
  const all = commandLineOf(thread);
  return isGit(thread) && words.every((word) => all.includes(word));
}

export function isAdding(thread: number): boolean {
  return commandLineOf(thread).some((word) => word === "add" || word === "stage");
}

/** Whether a program that removes a file is likely to write it again. Installers of hooks do, in any language. */
export function mayWriteAgain(thread: number, { isHook }: { isHook: boolean }): boolean {
  const program = programOf(thread);
  return COPIERS.includes(program) || (isHook && !REMOVERS.includes(program));
}

function programOf(thread: number): string {
  return nameOf(readLink(`/proc/${thread}/exe`) ?? "/");
}
