// Just enough of git's index to change the fixed-size fields of an entry in place.
import { createHash } from "node:crypto";
import type { BigIntStats } from "node:fs";
import { decodeName } from "../base/names.js";
import { idLengthOf } from "../../features/undo/diff/git-index.js";

export interface IndexEntry {
  name: string;
  id: string;
  executable: boolean;
  /** Not 0 for a side of a conflict. */
  stage: number;
  /** Where the entry begins. */
  at: number;
}

const HEADER = 12;
const MODE_AT = 24;
const ID_AT = 40;
const [ASSUME_UNCHANGED, EXTENDED] = [0x8000, 0x4000];

/** Undefined for what is no index. A split index gives only the entries that it names itself. */
export function readIndexEntries(index: Buffer): IndexEntry[] | undefined {
  const idLength = idLengthOf(index);
  if (!idLength || index.length < HEADER + idLength || index.toString("latin1", 0, 4) !== "DIRC") return undefined;
  const sharesStarts = index.readUInt32BE(4) === 4;
  const entries: IndexEntry[] = [];
  let name: Buffer = Buffer.alloc(0);
  for (let at = HEADER, left = index.readUInt32BE(8); left > 0; left--) {
    const flagsAt = at + ID_AT + idLength;
    if (flagsAt + 4 > index.length) return undefined;
    const flags = index.readUInt16BE(flagsAt);
    let nameAt = flagsAt + (flags & EXTENDED ? 4 : 2);
    // Version 4 says how much of the previous name to drop, in a number of variable length.
    let dropped = -1;
    for (let more = sharesStarts; more; more = (index[nameAt++] ?? 0) >= 0x80)
      dropped = (dropped + 1) * 0x80 + ((index[nameAt] ?? 0) & 0x7f);
    const end = index.indexOf(0, nameAt);
    if (end < 0 || name.length > 4096) return undefined;
    const rest = index.subarray(nameAt, end);
    name = sharesStarts ? Buffer.concat([name.subarray(0, name.length - dropped), rest]) : rest;
    const executable = (index.readUInt32BE(at + MODE_AT) & 0o100) !== 0;
    const id = index.toString("hex", at + ID_AT, flagsAt);
    entries.push({ name: decodeName(name), id, executable, stage: (flags >> 12) & 3, at });
    at = sharesStarts ? end + 1 : at + ((end - at + 8) & ~7);
  }
  return entries;
}

/** As `git update-index --assume-unchanged` does: git then takes the entry's word, and does not look at the file. */
export function setAssumeUnchanged(index: Buffer, { at, id }: IndexEntry, isSet: boolean): void {
  const flagsAt = at + ID_AT + id.length / 2;
  const flags = index.readUInt16BE(flagsAt);
  index.writeUInt16BE(isSet ? flags | ASSUME_UNCHANGED : flags & ~ASSUME_UNCHANGED, flagsAt);
}

/** Tells git that the file with these times and this inode has the entry's content. */
export function setStats(index: Buffer, { at }: IndexEntry, stats: BigIntStats): void {
  const time = (ns: bigint): bigint[] => [ns / 1_000_000_000n, ns % 1_000_000_000n];
  const fields = [
    ...time(stats.ctimeNs),
    ...time(stats.mtimeNs),
    stats.dev,
    stats.ino,
    undefined,
    stats.uid,
    stats.gid,
    stats.size,
  ];
  fields.forEach((value, field) => {
    if (value !== undefined) index.writeUInt32BE(Number(BigInt.asUintN(32, value)), at + 4 * field);
  });
}

/** Makes git compare the file's content with the entry's. */
export function forgetStats(index: Buffer, { at }: IndexEntry): void {
  index.fill(0, at, at + MODE_AT).fill(0, at + MODE_AT + 4, at + ID_AT);
}

/** Call after the last change, with any of its entries. */
export function updateChecksum(index: Buffer, { id }: IndexEntry): void {
  const end = index.length - id.length / 2;
  const hash = createHash(id.length === 64 ? "sha256" : "sha1");
  hash.update(index.subarray(0, end)).digest().copy(index, end);
}
