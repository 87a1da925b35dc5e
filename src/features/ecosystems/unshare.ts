import { createHash } from "node:crypto";
import { constants, copyFileSync, lutimesSync } from "node:fs";
import { isWithinAny } from "../../core/base/paths.js";
import { readState, writeState } from "../../core/state/state-files.js";
import { pacer } from "../undo/snapshot/pace.js";
import { Pinned } from "../../core/fs/pinned.js";
import type { Pause } from "../undo/store/objects.js";
import type { Holes } from "../../core/policy/holes.js";
import type { Policy } from "../../core/policy/policy.js";
import { replaceFile } from "../../core/fs/pinned-writes.js";

const DEPTH_LIMIT = 128;

/**
 * Gives each hard-linked file beneath `directory` an inode of its own, since Landlock judges a name, and a write through one
 * name changes the file under all of them. It looks again only once one of `records` has changed, as it does at each install.
 */
export async function unshare(
  { site, holes }: Policy,
  directory: string,
  records: string[],
  signal: AbortSignal,
): Promise<void> {
  const { real: path, stats } = site.disk.trace(directory);
  if (!stats?.isDirectory() || !isWithinAny(path, site.lastingTrees)) return;
  const top = Pinned.directory(path);
  try {
    // No run can set a change time.
    const stamp = records
      .map((name) => top.stat(name))
      .map((stats) => `${stats?.ino}:${stats?.ctimeNs}`)
      .join(" ");
    const stampFile = `${site.stateDir}/unshared/${createHash("sha256").update(path).digest("hex")}`;
    if (readState(stampFile) === stamp) return;
    await unshareIn(top, path, { holes, pause: pacer(signal) }, 0);
    writeState(stampFile, stamp);
  } finally {
    top.close();
  }
}

async function unshareIn(
  directory: Pinned,
  path: string,
  walk: { holes: Holes; pause: Pause },
  depth: number,
): Promise<void> {
  if (depth > DEPTH_LIMIT) throw new Error(`it is more than ${DEPTH_LIMIT} levels deep`);
  for (const name of directory.names()) {
    const stats = directory.stat(name);
    if (!stats?.isDirectory() && !(stats?.isFile() && stats.nlink > 1n)) continue;
    // The copy of a secret's other name would be no secret to the next survey.
    if (walk.holes.around(`${path}/${name}`)) continue;
    const entry = directory.child(name);
    try {
      if (entry.stats.isDirectory()) await unshareIn(entry, `${path}/${name}`, walk, depth + 1);
      else if (entry.stats.isFile() && entry.stats.ino === stats.ino) replaceByCopy(directory, name, entry);
    } finally {
      entry.close();
    }
    await walk.pause();
  }
}

function replaceByCopy(directory: Pinned, name: string, file: Pinned): void {
  replaceFile(directory, name, (draft) => {
    copyFileSync(file.self, draft, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    lutimesSync(draft, file.stats.atime, file.stats.mtime);
  });
}
