// A directory keeps its inode and its birth time when it is renamed, and no program can give them to another.
import { lstatSync, statfsSync } from "node:fs";
import { decodeName, fsPath } from "../base/names.js";
import { pacer } from "../base/pace.js";
import { childOf, parentOf } from "../base/paths.js";
import { readableEntries } from "./read.js";

/** The device is no part of it, since its number can change with each boot. */
export interface DirectoryIdentity {
  inode: string;
  /** To the microsecond. Inode numbers alone are reused at once. */
  bornMs: number;
}

export interface FoundDirectory extends DirectoryIdentity {
  device: string;
}

const OVERLAYFS = 0x794c7630;
const MOST_SEARCHED = 100_000;
/** They are large, and nobody moves a project there. */
const NOT_SEARCHED = new Set([".git", "node_modules", ".cache"]);

/** Undefined if no directory can be seen there, or its file system keeps no birth times. */
export function identityAt(path: string): FoundDirectory | undefined {
  try {
    const stats = lstatSync(fsPath(path), { bigint: true });
    if (!stats.isDirectory() || stats.birthtimeNs === 0n) return undefined;
    return { device: `${stats.dev}`, inode: `${stats.ino}`, bornMs: Number(stats.birthtimeNs / 1000n) / 1000 };
  } catch {
    return undefined;
  }
}

export function isSameIdentity(one: DirectoryIdentity, other: DirectoryIdentity | undefined): boolean {
  return one.inode === other?.inode && one.bornMs === other.bornMs;
}

/** For two looks at one path. overlayfs gives a directory of its lower layer a new birth time at the first write in it. */
export function isSameDirectory(earlier: DirectoryIdentity, now: DirectoryIdentity, path: string): boolean {
  if (earlier.inode !== now.inode) return false;
  return earlier.bornMs === now.bornMs || statfsSync(fsPath(path)).type === OVERLAYFS;
}

/** Looks for a directory that has left `oldPath`, nearest places first. It follows no link, and gives up at a bound. */
export async function searchFor(
  wanted: DirectoryIdentity,
  oldPath: string,
  most: number = MOST_SEARCHED,
): Promise<string | undefined> {
  const pause = pacer();
  let start = parentOf(oldPath);
  while (start !== "/" && !identityAt(start)) start = parentOf(start);
  const device = identityAt(start)?.device;
  // A set is walked in the order of its additions, those made meanwhile included.
  const queue = new Set([start]);
  let looks = 0;
  for (const path of queue) {
    const found = identityAt(path);
    if (isSameIdentity(wanted, found)) return path;
    looks++;
    if (looks === most) break;
    if (!found || found.device !== device) continue;
    queue.add(parentOf(path));
    for (const name of subdirectoriesOf(path)) queue.add(childOf(path, name));
    await pause();
  }
  return undefined;
}

function subdirectoriesOf(path: string): string[] {
  const directories = readableEntries(path).filter((entry) => entry.isDirectory());
  return directories.map(({ name }) => decodeName(name)).filter((name) => !NOT_SEARCHED.has(name));
}
