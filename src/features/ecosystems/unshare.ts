import { constants, copyFileSync, lutimesSync } from "node:fs";
import { sha256 } from "../../core/base/digest.js";
import { pacer, type Pause } from "../../core/base/pace.js";
import { isWithinAny } from "../../core/base/paths.js";
import { Pinned } from "../../core/fs/pinned.js";
import { replaceFile } from "../../core/fs/replace.js";
import type { Holes } from "../../core/policy/holes.js";
import type { Policy } from "../../core/policy/policy.js";
import { keptForDays } from "../../core/state/gc.js";
import type { RecordKind } from "../../core/state/kind.js";
import { Records } from "../../core/state/records.js";
import { text } from "../../core/state/schema.js";
import { matchesOf } from "./patterns.js";

const DEPTH_LIMIT = 128;

/** For each package tree, its stamp when it was last found or made free of hard links. */
export const UNSHARED: RecordKind<string> = {
  name: "unshared",
  path: "unshared",
  key: /^[0-9a-f]{64}$/,
  schema: text(/^[\w: ]+$/),
  ...keptForDays(30),
};

/**
 * Landlock judges a name, but a write through one name changes the file under all of them. The broker guards against that
 * only for programs that ask it. So this gives each hard-linked file beneath `directory` an inode of its own. It looks
 * again once the directory, or an entry that one of the patterns in `records` names, has changed, as at each install.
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
    const stamps = new Records(site.stateDir, UNSHARED);
    const stamp = stampOf(top, records);
    if (stamps.read(sha256(path)) === stamp) return;
    await unshareIn(top, path, { holes, pause: pacer(signal) }, 0);
    stamps.write(sha256(path), stamp);
  } finally {
    top.close();
  }
}

/** It rests on change times, which no run can set. */
function stampOf(top: Pinned, records: string[]): string {
  const matches = records.flatMap((pattern) => matchesOf(top.self, pattern));
  const all = [top.stats, ...matches.map(({ path }) => top.stat(path))];
  return sha256(all.map((stats) => `${stats?.ino}:${stats?.ctimeNs}`).join(" "));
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
    if (!stats) continue;
    // probe store-links-parted: false
    const isLinked = stats.isFile() && stats.nlink > 1n;
    if (!isLinked && !stats.isDirectory()) continue;
    // The copy of a secret's other name would be no secret to the next survey.
    // probe secret-links-not-copied: remove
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
