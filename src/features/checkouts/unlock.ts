import { chmod, lstat, readdir } from "node:fs/promises";

const SLASH = Buffer.from("/");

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
