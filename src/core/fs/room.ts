import { statfsSync } from "node:fs";
import { fsPath } from "../base/names.js";

/** Less than an agent's databases or a small repository take. */
const NEARLY_NOTHING = 256 * 1024;

/** For a program that has failed without saying why. */
export function isDiskFull(directory: string): boolean {
  const { ffree, files } = statfsSync(fsPath(directory));
  // A file system without a limit on files reports a total of zero.
  return freeBytes(directory) < NEARLY_NOTHING || (files > 0 && ffree === 0);
}

export function freeBytes(path: string): number {
  const { bavail, bsize, blocks } = statfsSync(fsPath(path));
  // A file system without a size, such as ramfs, says 0 for both.
  return blocks === 0 ? Infinity : bavail * bsize;
}
