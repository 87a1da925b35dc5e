import type { BigIntStats } from "node:fs";
import type { FileType } from "../../../core/contract/changes.js";
import { CLOCK_LAG_MS } from "../../../core/fs/clock.js";
import type { Entry } from "../store/entry.js";
import { MODE_BITS } from "../../../core/fs/pinned.js";

/** The coarsest times, FAT's, come in steps of two seconds. */
const COARSE_LAG_MS = 2020;
const SECOND_NS = 1_000_000_000n;

/** An entry without its content. `sinceMs` is when the snapshot began. */
export function entryFromStats(name: string, stats: BigIntStats, sinceMs: number): Entry {
  const type = typeOf(stats);
  const { ino, size, mtimeNs, ctimeNs } = stats;
  // A change in the same tick as the last would leave the times as they are, so recent times prove nothing.
  const lag = ctimeNs % SECOND_NS === 0n ? COARSE_LAG_MS : CLOCK_LAG_MS;
  const isSettled = Number(stats.ctimeMs) < sinceMs - lag;
  return {
    name,
    type,
    mode: Number(stats.mode) & MODE_BITS,
    owner: [Number(stats.uid), Number(stats.gid)],
    content: "",
    size: Number(size),
    inode: String(ino),
    bornMs: Number(stats.birthtimeNs / 1000n) / 1000,
    modifiedNs: String(mtimeNs),
    stamp: isSettled ? String(ctimeNs) : "",
    ...(type !== "directory" && stats.nlink > 1n && { hardLinked: true }),
  };
}

/** Whether both describe one file, unwritten in between. */
export function isUnwritten(one: Entry, other: Entry): boolean {
  return one.inode === other.inode && one.size === other.size && one.modifiedNs === other.modifiedNs;
}

function typeOf(stats: BigIntStats): FileType {
  if (stats.isFile()) return "file";
  if (stats.isDirectory()) return "directory";
  if (stats.isSymbolicLink()) return "link";
  return stats.isFIFO() ? "fifo" : "special";
}
