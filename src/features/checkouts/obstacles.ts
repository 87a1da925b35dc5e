// What a run can leave in a workspace that keeps git from reading it: named pipes, and modes that lock the owner out.
import { chmod, lstat, readdir } from "node:fs/promises";
import { CageError } from "../../core/contract/errors.js";
import { HelperBinary } from "../../core/helper/binary.js";
import { withHelper } from "../../core/helper/session.js";
import { NAME } from "../../core/helper/walk.js";
import { Disk } from "../../core/policy/disk.js";

const READ_BY_GIT = [".gitignore", ".gitattributes"];
const SLASH = Buffer.from("/");

/** git would wait until its time is up at a named pipe with one of the names that it reads in every directory. */
export async function refusePipes(work: string, helper: HelperBinary = new HelperBinary()): Promise<void> {
  const finds = await withHelper(helper, (session) => {
    session.addNames(READ_BY_GIT.flatMap((name) => [name, NAME.notable]));
    return session.walk([{ path: work, mode: "names" }]);
  });
  const disk = new Disk();
  const pipe = finds.find(({ path }) => disk.stat(path)?.isFIFO());
  if (!pipe) return;
  const cause = `${JSON.stringify(pipe.path)} is a named pipe, on which git would hang`;
  throw new CageError("GIT_FAILED", `No patch can be made: ${cause}. Have a run remove it, or reset().`);
}

/**
 * Lets the owner read all of a tree for a while, and then puts the modes back. No run may be under way in it: one could
 * put a link in the place of what has just been looked at.
 */
export async function whileUnlocked<Result>(tree: string, work: () => Promise<Result>): Promise<Result> {
  const changed: { path: Buffer; mode: number }[] = [];
  const unlock = async (path: Buffer): Promise<void> => {
    const stats = await lstat(path);
    const needed = stats.isDirectory() ? 0o500 : 0o400;
    if ((stats.isDirectory() || stats.isFile()) && (stats.mode & needed) !== needed) {
      await chmod(path, stats.mode | needed);
      changed.push({ path, mode: stats.mode });
    }
    if (!stats.isDirectory()) return;
    for (const name of await readdir(path, "buffer")) await unlock(Buffer.concat([path, SLASH, name]));
  };
  try {
    await unlock(Buffer.from(tree));
    return await work();
  } finally {
    for (const { path, mode } of changed.reverse()) await chmod(path, mode);
  }
}
