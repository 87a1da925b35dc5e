// git's index, as the guard reads and corrects it. While a change to a protected file is held, the file's entry is
// marked assume-unchanged, so that git in the cage does not take the old content for a change.
import { futimesSync, truncateSync, writeFileSync, type BigIntStats } from "node:fs";
import { parentOf } from "../../core/base/paths.js";
import { inDirectoryOf } from "../../core/fs/pinned.js";
import { namesIn, readRegular, readWithoutLinks } from "../../core/fs/read.js";
import {
  ASSUME_UNCHANGED,
  forgetStats,
  readIndexEntries,
  setAssumeUnchanged,
  setStats,
  updateChecksum,
  type IndexEntry,
} from "../../core/git/index-file.js";
import { installUnderLock, MIB, objectId, type Version } from "./versions.js";

export interface Index {
  path: string;
  bytes: Buffer;
  stats: BigIntStats;
  entries: IndexEntry[];
}

const INDEX_LIMIT = 256 * MIB;
const SKIP_WORKTREE = 0x4000_0000;
const EXTENDED = 0x4000;
const NAME_LENGTH = 0xfff;
const MODIFIED_AT = 8;
const DEVICE_AT = 16;
const INODE_AT = 20;
const SIZE_AT = 36;
/**
 * git carries an entry's device number along, and never compares it. This one is no device's, and tells the guard's
 * marks from the user's own. So they can be found and lifted without any record, whatever became of their run.
 */
const OUR_DEVICE = 0xca6e_ca6e;
/** The same for the marks on gitlinks, which are lifted on other terms. */
const GITLINK_DEVICE = 0xca6e_ca6f;
const TYPE_BITS = 0o170000;
const GITLINK = 0o160000;

/** Undefined for what is no index. `path` may be that of the lock file in which git prepares the next one. */
export function readIndex(path: string, isWanted: (bytes: Buffer) => boolean = () => true): Index | undefined {
  const read = readRegular({ path, links: "refuse" }, { maxBytes: INDEX_LIMIT });
  if (read.problem || !isWanted(read.bytes)) return undefined;
  const entries = readIndexEntries(read.bytes, (name) => readWithoutLinks(`${parentOf(path)}/${name}`, INDEX_LIMIT));
  return entries && { path, bytes: read.bytes, stats: read.stats, entries };
}

/** Most indexes have no gitlink, and need no parsing to tell. A split one names its shared part in the extension `link`. */
export function readIndexWithGitlinks(path: string): Index | undefined {
  const isSplit = (bytes: Buffer): boolean => namesIn(parentOf(path)).some(isSharedIndex) && bytes.includes("link\0");
  const isSharedIndex = (name: string): boolean => name.startsWith("sharedindex.");
  return readIndex(path, (bytes) => hasGitlinkMode(bytes) || isSplit(bytes));
}

/** Whether the four bytes of a gitlink's mode stand anywhere. A search for all four would stop at each of an index's many zeros. */
export function hasGitlinkMode(bytes: Buffer): boolean {
  const ending = Buffer.of(GITLINK >> 8, 0);
  for (let at = bytes.indexOf(ending, 2); at >= 0; at = bytes.indexOf(ending, at + 1)) {
    if (bytes.readUInt32BE(at - 2) === GITLINK) return true;
  }
  return false;
}

export function gitlinksIn({ entries }: Index): IndexEntry[] {
  return entries.filter(({ mode }) => (mode & TYPE_BITS) === GITLINK);
}

/** The index's bytes after `change` was called for each of the chosen entries. */
export function changedIndex(
  index: Index,
  chosen: IndexEntry[],
  change: (bytes: Buffer, entry: IndexEntry) => void,
): Buffer {
  const isShared = chosen.some((entry) => entry.isShared);
  const bytes = isShared ? inOneFile(index.entries) : Buffer.from(index.bytes);
  const entries = isShared ? (readIndexEntries(bytes) ?? []) : index.entries;
  const isChosen = new Set(chosen);
  const toChange = entries.filter((_, position) => isChosen.has(index.entries[position] as IndexEntry));
  for (const entry of toChange) change(bytes, entry);
  if (toChange[0]) updateChecksum(bytes, toChange[0]);
  return bytes;
}

/** Fails with EEXIST while a git holds the lock. */
export function replaceIndex({ path, bytes, stats }: Index, content: Buffer): void {
  const executable = (stats.mode & 0o100n) !== 0n;
  // git looks into a file that is no older than the index, since its times cannot show a later edit. That must go on.
  const keepTime = (fd: number): void => futimesSync(fd, stats.atime, stats.mtime);
  installUnderLock(path, { content, executable }, { content: bytes, executable }, keepTime);
}

/** For an index that the run has prepared, and is about to rename. */
export function overwriteIndex({ path }: Index, content: Buffer): void {
  inDirectoryOf(path, (directory, name) => {
    const file = directory.child(name);
    try {
      // The run may have put anything there since. A second name could be a file that is not the run's to write.
      if (!file.stats.isFile() || file.stats.nlink !== 1n) return;
      writeFileSync(file.self, content, { flag: "r+" });
      truncateSync(file.self, content.length);
    } finally {
      file.close();
    }
  });
}

export function setGitlinkMark(bytes: Buffer, entry: IndexEntry): void {
  setAssumeUnchanged(bytes, entry, true);
  bytes.writeUInt32BE(GITLINK_DEVICE, entry.at + DEVICE_AT);
}

export function hasGitlinkMark(entry: IndexEntry): boolean {
  return isMarked(entry) && fieldOf(entry, DEVICE_AT) === GITLINK_DEVICE;
}

/** Marked or not, a file with other `stats` than its entry's would stand in the way of every switch and reset. */
export function setMark(bytes: Buffer, entry: IndexEntry, stats: BigIntStats | undefined): void {
  setAssumeUnchanged(bytes, entry, true);
  if (stats) setStats(bytes, entry, stats);
  bytes.writeUInt32BE(OUR_DEVICE, entry.at + DEVICE_AT);
}

/** Makes git look at the file's content again. */
export function liftMark(bytes: Buffer, entry: IndexEntry): void {
  setAssumeUnchanged(bytes, entry, false);
  forgetStats(bytes, entry);
}

/** By the guard, or by anyone else. */
export function isMarked({ flags }: IndexEntry): boolean {
  return (flags & ASSUME_UNCHANGED) !== 0;
}

/** Also after someone has taken the mark itself away, since the times that came with it still hide the file. */
export function hasOurMark(entry: IndexEntry): boolean {
  return fieldOf(entry, DEVICE_AT) === OUR_DEVICE;
}

/** Whether git does not look at the file, for either of the two marks that say so. */
export function isHidden({ flags }: IndexEntry): boolean {
  return (flags & (ASSUME_UNCHANGED | SKIP_WORKTREE)) !== 0;
}

/** Whether a sparse checkout leaves the entry out. In a sparse index, that may be a whole directory. */
export function isLeftOut({ flags }: IndexEntry): boolean {
  return (flags & SKIP_WORKTREE) !== 0;
}

/** Whether a sparse checkout leaves this very version out, or a directory that holds it. */
export function leavesOut(index: Index | undefined, name: string, version: Version | undefined): boolean {
  return (index?.entries ?? []).filter(isLeftOut).some((entry) => {
    return entry.rawName.endsWith("/") ? name.startsWith(entry.name) : entry.name === name && describes(entry, version);
  });
}

/** What git last saw of the file. The inode and the size are cut to 32 bits. */
export function statsIn(entry: IndexEntry): { modifiedMs: number; inode: number; size: number } {
  return {
    modifiedMs: fieldOf(entry, MODIFIED_AT) * 1000,
    inode: fieldOf(entry, INODE_AT),
    size: fieldOf(entry, SIZE_AT),
  };
}

/** As git prints it. */
export function modeOf({ mode }: IndexEntry): string {
  return mode.toString(8).padStart(6, "0");
}

/** Whether git would store that content under the entry's id. In a checkout with CRLF, it stores LF. */
export function hasContentOf({ id }: IndexEntry, version: Version | undefined): boolean {
  return [version, withoutCarriageReturns(version)].some(
    (each) => each && objectId("blob", each.content, id.length) === id,
  );
}

/** The same, with the mode. */
export function describes(entry: IndexEntry, version: Version | undefined): boolean {
  return entry.executable === version?.executable && hasContentOf(entry, version);
}

/** As git stores a file that it checks out with CRLF; undefined if not every line ends so. */
export function withoutCarriageReturns(version: Version | undefined): Version | undefined {
  const text = version?.content.toString("latin1") ?? "";
  if (!version || !text.includes("\r\n") || /(?<!\r)\n/.test(text)) return undefined;
  return { ...version, content: Buffer.from(text.replaceAll("\r\n", "\n"), "latin1") };
}

function fieldOf({ file, at }: IndexEntry, offset: number): number {
  return file.bytes.readUInt32BE(at + offset);
}

/**
 * The shared part of a split index is named by its checksum, so no entry in it can be changed. This is an index of
 * version 3 with the same entries, and with room for its checksum. git splits it again when it next writes it.
 */
function inOneFile(entries: IndexEntry[]): Buffer {
  const header = Buffer.from("DIRC\0\0\0\x03\0\0\0\0", "latin1");
  header.writeUInt32BE(entries.length, 8);
  const parts = entries.map(({ file, at, flagsAt, flags, rawName }) => {
    const fields = file.bytes.subarray(at, flagsAt + (flags & EXTENDED ? 4 : 2));
    // Each entry ends in one NUL or more, at a multiple of eight bytes.
    const part = Buffer.alloc((fields.length + rawName.length + 8) & ~7);
    fields.copy(part);
    part.writeUInt16BE((flags & 0xffff) | Math.min(rawName.length, NAME_LENGTH), flagsAt - at);
    part.write(rawName, fields.length, "latin1");
    return part;
  });
  return Buffer.concat([header, ...parts, Buffer.alloc(entries[0]?.file.idLength ?? 0)]);
}
