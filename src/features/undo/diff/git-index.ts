import { createHash } from "node:crypto";

const HEADER = 12;
/** Two times, the device and the inode come before an entry's mode; the owner, the group and the size after it. */
const MODE_AT = 24;
const ID_AT = 40;
const EXTENDED = 0x4000;
const HASHES = [
  { name: "sha1", length: 20 },
  { name: "sha256", length: 32 },
];

/**
 * A digest of what an index stages, without the stat data and caches that a mere `git status` rewrites.
 * Undefined if the bytes are no index, or only part of a split one.
 */
export function stagedDigest(index: Buffer): string | undefined {
  if (index.length < HEADER + 20 || index.toString("latin1", 0, 4) !== "DIRC") return undefined;
  const idLength = idLengthOf(index);
  if (idLength === undefined) return undefined;
  const isPadded = index.readUInt32BE(4) < 4;
  const digest = createHash("sha256");
  let at = HEADER;
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    const flagsAt = at + ID_AT + idLength;
    if (flagsAt + 4 > index.length) return undefined;
    let nameAt = flagsAt + (index.readUInt16BE(flagsAt) & EXTENDED ? 4 : 2);
    // Version 4 puts a number of variable length before each name.
    if (!isPadded) while ((index[nameAt++] ?? 0) & 0x80);
    const end = index.indexOf(0, nameAt);
    if (end < 0) return undefined;
    digest.update(index.subarray(at + MODE_AT, at + MODE_AT + 4)).update(index.subarray(at + ID_AT, end + 1));
    at = isPadded ? at + ((end - at + 8) & ~7) : end + 1;
  }
  for (; at + 8 <= index.length - idLength; at += 8 + index.readUInt32BE(at + 4)) {
    if (index.toString("latin1", at, at + 4) === "link") return undefined;
  }
  return digest.digest("hex");
}

/** The checksum at the end tells which hash the repository uses. With `index.skipHash` it is all zeros. */
export function idLengthOf(index: Buffer): number | undefined {
  const ends = (bytes: Buffer): boolean => index.subarray(-bytes.length).equals(bytes);
  const summed = HASHES.find(({ name, length }) => ends(createHash(name).update(index.subarray(0, -length)).digest()));
  return summed?.length ?? (ends(Buffer.alloc(20)) ? 20 : undefined);
}
