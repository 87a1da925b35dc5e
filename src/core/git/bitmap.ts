// git's compressed bitmap (EWAH): the number of bits, the number of 64-bit words, the words, and four more bytes.
// The words come in groups. A group's first word stands for a stretch of equal words, and counts the plain ones after it.

/** The positions below `limit` of the bits that are set, and the bytes after the bitmap. Undefined if it is cut short. */
export function setBits(bytes: Buffer, limit: number): { positions: Set<number>; rest: Buffer } | undefined {
  const positions = new Set<number>();
  if (bytes.length === 0) return { positions, rest: bytes };
  const end = bytes.length < 8 ? Infinity : 8 + 8 * bytes.readUInt32BE(4);
  if (end + 4 > bytes.length) return undefined;

  let position = 0;
  let plainWords = 0;
  for (let at = 8; at < end && position < limit; at += 8) {
    const word = bytes.readBigUInt64BE(at);
    const isPlain = plainWords > 0;
    const length = isPlain ? 64 : 64 * Number(BigInt.asUintN(32, word >> 1n));
    for (let bit = 0; bit < length && position + bit < limit; bit++) {
      const shifted = isPlain ? word >> BigInt(bit) : word;
      if (shifted & 1n) positions.add(position + bit);
    }
    position += length;
    plainWords = isPlain ? plainWords - 1 : Number(word >> 33n);
  }
  return { positions, rest: bytes.subarray(end + 4) };
}
