import { statfsSync } from "node:fs";

/** Less than an agent's databases or a small repository take. */
const NEARLY_NOTHING = 256 * 1024;

/** For a program that has failed without saying why. */
export function isDiskFull(directory: string): boolean {
  const { bavail, bsize, blocks, ffree, files } = statfsSync(directory);
  // A file system without such a limit reports a total of zero.
  return (blocks > 0 && bavail * bsize < NEARLY_NOTHING) || (files > 0 && ffree === 0);
}
