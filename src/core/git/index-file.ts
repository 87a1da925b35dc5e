// git's index, as gitformat-index(5) describes it: versions 2 to 4, SHA-1 and SHA-256, whole or split.
import { createHash } from "node:crypto";
import type { BigIntStats } from "node:fs";
import { decodeName } from "../base/names.js";
import { setBits } from "./bitmap.js";

/** The bytes of `sharedindex.ID`, which lies beside a split index and holds most of its entries. */
export type ReadSharedIndex = (name: string) => Buffer | undefined;

/** One file of an index. */
interface IndexFile {
  bytes: Buffer;
  idLength: number;
  isShared: boolean;
}

interface Parsed {
  entries: IndexEntry[];
  /** The extension that ties a split index to its shared part. */
  link: Buffer | undefined;
  idLength: number;
}

const HEADER = 12;
/** Two times, the device and the inode come before an entry's mode; the owner, the group and the size after it. */
const MODE_AT = 24;
const ID_AT = 40;
const ID_LENGTHS = [20, 32];
export const ASSUME_UNCHANGED = 0x8000;
const EXTENDED = 0x4000;
const NAME_LENGTH = 0xfff;
/** Version 4 can spell long names in a few bytes each, so a small file could fill the memory. */
const ALL_NAMES_LIMIT = 256 << 20;

/** An index may have a million entries, of which few are looked at. So the fields are read only when asked for. */
export class IndexEntry {
  constructor(
    readonly file: IndexFile,
    /** Where the entry begins in its file. */
    readonly at: number,
    /** The bytes of the name, as latin1. */
    readonly rawName: string,
  ) {}

  get name(): string {
    return decodeName(Buffer.from(this.rawName, "latin1"));
  }

  get id(): string {
    return this.file.bytes.toString("hex", this.at + ID_AT, this.flagsAt);
  }

  get mode(): number {
    return this.file.bytes.readUInt32BE(this.at + MODE_AT);
  }

  /** The file's ctime when git last read it. */
  get changedMs(): number {
    const { bytes } = this.file;
    return bytes.readUInt32BE(this.at) * 1000 + Math.floor(bytes.readUInt32BE(this.at + 4) / 1e6);
  }

  get size(): number {
    return this.file.bytes.readUInt32BE(this.at + ID_AT - 4);
  }

  get executable(): boolean {
    return (this.mode & 0o100) !== 0;
  }

  /** Not 0 for a side of a conflict. */
  get stage(): number {
    return (this.file.bytes.readUInt16BE(this.flagsAt) >> 12) & 3;
  }

  /** The stage and the marks: assume-unchanged, skip-worktree and intent-to-add. */
  get flags(): number {
    const flags = this.file.bytes.readUInt16BE(this.flagsAt) & ~NAME_LENGTH;
    const extended = flags & EXTENDED ? this.file.bytes.readUInt16BE(this.flagsAt + 2) : 0;
    return extended * 0x10000 + flags;
  }

  /** Whether it lies in the shared part of a split index, where it cannot be changed. */
  get isShared(): boolean {
    return this.file.isShared;
  }

  get flagsAt(): number {
    return this.at + ID_AT + this.file.idLength;
  }
}

/**
 * The entries in git's order. Undefined for what is no index, and for a split one whose shared part cannot be read.
 * Without `readShared`, a split index gives only the entries that it names itself.
 */
export function readIndexEntries(index: Buffer, readShared?: ReadSharedIndex): IndexEntry[] | undefined {
  // The file does not say how long its ids are, but only the right length makes its parts add up.
  for (const idLength of ID_LENGTHS) {
    const parsed = parse({ bytes: index, idLength, isShared: false });
    if (!parsed) continue;
    return parsed.link && readShared ? withSharedEntries(parsed, parsed.link, readShared) : parsed.entries;
  }
  return undefined;
}

/** True only if no name in this file holds the text. It takes no parsing, and so cannot tell in version 4, which abbreviates. */
export function lacksName(index: Buffer, rawName: string): boolean {
  return index.length >= HEADER && index.readUInt32BE(4) < 4 && !index.includes(rawName, 0, "latin1");
}

/** A digest of what an index stages, without the stat data and the caches that a mere `git status` rewrites. */
export function stagedDigest(index: Buffer, readShared: ReadSharedIndex = () => undefined): string | undefined {
  const entries = readIndexEntries(index, readShared);
  if (!entries) return undefined;
  const digest = createHash("sha256");
  for (const { mode, id, flags, rawName } of entries) digest.update(`${mode} ${id} ${flags} ${rawName}\0`, "latin1");
  return digest.digest("hex");
}

function parse(file: IndexFile): Parsed | undefined {
  const { bytes, idLength } = file;
  const end = bytes.length - idLength;
  if (end < HEADER || bytes.toString("latin1", 0, 4) !== "DIRC") return undefined;
  const version = bytes.readUInt32BE(4);
  if (version < 2 || version > 4) return undefined;

  const text = bytes.toString("latin1");
  const entries: IndexEntry[] = [];
  let at = HEADER;
  let name = "";
  let allNames = 0;
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    const flagsAt = at + ID_AT + idLength;
    if (flagsAt + 2 > end) return undefined;
    const flags = bytes.readUInt16BE(flagsAt);
    const fieldsEnd = flagsAt + (flags & EXTENDED ? 4 : 2);
    // Version 4 says how much of the previous name to drop, and gives only the new ending.
    const dropped = version === 4 ? readNumber(bytes, fieldsEnd) : { value: name.length, end: fieldsEnd };
    const nameEnd = text.indexOf("\0", dropped.end);
    if (nameEnd < 0 || dropped.value > name.length) return undefined;
    name = name.slice(0, name.length - dropped.value) + text.slice(dropped.end, nameEnd);
    allNames += name.length;
    if (Math.min(name.length, NAME_LENGTH) !== (flags & NAME_LENGTH) || allNames > ALL_NAMES_LIMIT) return undefined;
    entries.push(new IndexEntry(file, at, name));
    // The older versions pad each entry with NULs, to a multiple of eight bytes.
    at = version === 4 ? nameEnd + 1 : at + ((nameEnd - at + 8) & ~7);
  }

  let link: Buffer | undefined;
  while (at + 8 <= end) {
    const next = at + 8 + bytes.readUInt32BE(at + 4);
    if (!/^[A-Za-z]/.test(text.charAt(at))) return undefined;
    if (text.startsWith("link", at)) link = bytes.subarray(at + 8, next);
    at = next;
  }
  return at === end ? { entries, link, idLength } : undefined;
}

/** git's number of variable length: seven bits in each byte, and the eighth says that another byte follows. */
function readNumber(bytes: Buffer, start: number): { value: number; end: number } {
  let value = -1;
  for (let at = start; ; at++) {
    const byte = bytes[at] ?? 0;
    value = (value + 1) * 0x80 + (byte & 0x7f);
    if (byte < 0x80) return { value, end: at + 1 };
  }
}

/**
 * The link names the shared part, and marks in two bitmaps which of its entries are deleted and which are replaced.
 * The replacements come first in the split index, without their names. The rest of its entries are new.
 */
function withSharedEntries(
  { entries, idLength }: Parsed,
  link: Buffer,
  readShared: ReadSharedIndex,
): IndexEntry[] | undefined {
  const id = link.toString("hex", 0, idLength);
  if (/^0*$/.test(id)) return entries;
  const bytes = readShared(`sharedindex.${id}`);
  const shared = bytes && parse({ bytes, idLength, isShared: true })?.entries;
  if (!shared) return undefined;
  const deleted = setBits(link.subarray(idLength), shared.length);
  const replaced = deleted && setBits(deleted.rest, shared.length);
  if (!deleted || !replaced || replaced.positions.size > entries.length) return undefined;

  const merged: IndexEntry[] = [];
  let used = 0;
  for (const [position, entry] of shared.entries()) {
    const replacement = replaced.positions.has(position) ? entries[used] : undefined;
    if (replacement) used++;
    if (deleted.positions.has(position)) continue;
    merged.push(replacement ? new IndexEntry(replacement.file, replacement.at, entry.rawName) : entry);
  }
  // A new entry takes the place of a shared one with the same name and stage.
  const sorted = merged.concat(entries.slice(used)).sort(compareEntries);
  return sorted.filter((entry, at) => {
    const next = sorted[at + 1];
    return !next || compareEntries(entry, next) !== 0;
  });
}

function compareEntries(one: IndexEntry, other: IndexEntry): number {
  if (one.rawName === other.rawName) return one.stage - other.stage;
  return one.rawName < other.rawName ? -1 : 1;
}

/** As `git update-index --assume-unchanged` does: git then takes the entry's word, and does not look at the file. */
export function setAssumeUnchanged(index: Buffer, entry: IndexEntry, isSet: boolean): void {
  requireOwn(entry);
  const flags = index.readUInt16BE(entry.flagsAt);
  index.writeUInt16BE(isSet ? flags | ASSUME_UNCHANGED : flags & ~ASSUME_UNCHANGED, entry.flagsAt);
}

/** Tells git that the file with these times and this inode has the entry's content. */
export function setStats(index: Buffer, entry: IndexEntry, stats: BigIntStats): void {
  requireOwn(entry);
  const time = (ns: bigint): bigint[] => [ns / 1_000_000_000n, ns % 1_000_000_000n];
  const { ctimeNs, mtimeNs, dev, ino, uid, gid, size } = stats;
  const fields = [...time(ctimeNs), ...time(mtimeNs), dev, ino, BigInt(entry.mode), uid, gid, size];
  for (const [field, value] of fields.entries()) {
    index.writeUInt32BE(Number(BigInt.asUintN(32, value)), entry.at + 4 * field);
  }
}

/** Makes git compare the file's content with the entry's. */
export function forgetStats(index: Buffer, entry: IndexEntry): void {
  requireOwn(entry);
  index.fill(0, entry.at, entry.at + MODE_AT);
  index.fill(0, entry.at + MODE_AT + 4, entry.at + ID_AT);
}

/** Call after the last change, with any of its entries. */
export function updateChecksum(index: Buffer, { file }: IndexEntry): void {
  const end = index.length - file.idLength;
  const hash = createHash(file.idLength === 32 ? "sha256" : "sha1");
  hash.update(index.subarray(0, end)).digest().copy(index, end);
}

function requireOwn(entry: IndexEntry): void {
  if (entry.isShared) throw new RangeError(`The entry of ${entry.name} lies in the shared part of a split index.`);
}
