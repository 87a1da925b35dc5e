// A snapshot takes a file for unchanged while its times are. A write through `mmap` can leave them as they are: on a disk
// only the first write to a clean page sets them, and on tmpfs none needs to.
import { readdirSync, readFileSync, statfsSync } from "node:fs";
import type { Pinned } from "../../../core/fs/pinned.js";

/** tmpfs and ramfs. */
const IN_MEMORY = [0x01021994, 0x858458f6];
const SHARED_AND_WRITABLE = / rw.s [0-9a-f]+ \S+ (\d+) /g;

export function hasReliableTimes(directory: Pinned): boolean {
  return !IN_MEMORY.includes(statfsSync(directory.self).type);
}

/**
 * The inodes of the files that the user's programs can write through a mapping now. The device is left aside, since btrfs
 * and overlayfs name another one here than `stat` does. A number that matches by chance only costs reading a file again.
 */
export function mappedInodes(): Set<string> {
  const inodes = new Set<string>();
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    for (const [, inode = ""] of mapsOf(pid).matchAll(SHARED_AND_WRITABLE)) inodes.add(inode);
  }
  return inodes;
}

function mapsOf(pid: string): string {
  try {
    return readFileSync(`/proc/${pid}/maps`, "latin1");
  } catch {
    // The process has ended, or is another user's.
    return "";
  }
}
