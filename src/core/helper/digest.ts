/** `DIGEST_LIMIT` of `native/broker/own_writes.h`. */
export const DIGEST_LIMIT = 1_048_576;

const [EMPTY_HASH, PRIME] = [0xcbf29ce484222325n, 0x100000001b3n];

/** The broker's digest of a whole file of at most `DIGEST_LIMIT` bytes. It shows that both have seen the same content. */
export function brokerDigest(bytes: Buffer): string {
  let hash = EMPTY_HASH ^ BigInt(bytes.length);
  for (const byte of bytes) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * PRIME);
  return String(hash);
}
