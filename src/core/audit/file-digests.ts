import { createHash } from "node:crypto";
import { closeSync, fstatSync, lstatSync, read, readSync, type BigIntStats } from "node:fs";
import { promisify } from "node:util";
import { fsPath } from "../base/names.js";
import { openRegular } from "../fs/read.js";
import { DIGESTS } from "../state/kinds.js";
import { Records } from "../state/records.js";
import { digestOf } from "./canonical.js";

/** Up to here, hashing at once is quicker than a trip to the thread pool or a look into `stateDir`. */
const SMALL_BYTES = 131_072;
const CHUNK_BYTES = 524_288;
const MAX_REMEMBERED = 256;
/** Timestamps are coarse: a file this young could change again and keep its stamp. */
const SETTLED_MS = 2000;

/** Null for what is not a regular file, is a link, is too big, cannot be read, or changed while it was read. */
export type FileDigester = (path: string, maxBytes: number) => Promise<string | null>;

/** Digests files that a run may have written. A big file is hashed once, and then known to every process by its stamp. */
export function createFileDigester(stateDir: string): FileDigester {
  const remembered = new Map<string, Promise<string | null>>();
  return async (path, maxBytes) => {
    try {
      const stats = lstatSync(fsPath(path), { bigint: true });
      if (!stats.isFile() || stats.size > maxBytes) return null;
      if (Date.now() - Number(stats.ctimeMs) < SETTLED_MS) return await hashFile(path, stats);
      const stamp = stampOf(stats);
      const pending = remembered.get(stamp) ?? hashOrRecall(stateDir, path, stats).catch(() => null);
      if (remembered.size >= MAX_REMEMBERED) remembered.clear();
      remembered.set(stamp, pending);
      const digest = await pending;
      if (digest === null) remembered.delete(stamp);
      return digest;
    } catch {
      return null;
    }
  };
}

async function hashOrRecall(stateDir: string, path: string, stats: BigIntStats): Promise<string | null> {
  if (stats.size <= SMALL_BYTES) return hashFile(path, stats);
  const notes = new Records(stateDir, DIGESTS);
  const key = digestOf(path).slice(-32);
  const [stamp, known] = notes.read(key)?.split(" ") ?? [];
  if (known && stamp === stampOf(stats)) return known;
  const digest = await hashFile(path, stats);
  if (digest) notes.write(key, `${stampOf(stats)} ${digest}`);
  return digest;
}

async function hashFile(path: string, stats: BigIntStats): Promise<string | null> {
  const file = openRegular({ path, links: "refuse-last" });
  if (file.problem) return null;
  const { fd } = file;
  try {
    if (stampOf(file.stats) !== stampOf(stats)) return null;
    const size = Number(stats.size);
    const hash = createHash("sha256");
    const buffer = Buffer.allocUnsafe(Math.min(size, CHUNK_BYTES));
    for (let at = 0; at < size;) {
      const length = size <= SMALL_BYTES ? readSync(fd, buffer, 0, buffer.length, at) : await readAt(fd, buffer, at);
      if (length === 0) return null;
      hash.update(buffer.subarray(0, length));
      at += length;
    }
    const isUnchanged = stampOf(fstatSync(fd, { bigint: true })) === stampOf(stats);
    return isUnchanged ? `sha256:${hash.digest("hex")}` : null;
  } finally {
    closeSync(fd);
  }
}

async function readAt(fd: number, buffer: Buffer, position: number): Promise<number> {
  const { bytesRead } = await promisify(read)(fd, buffer, 0, buffer.length, position);
  return bytesRead;
}

/** No program can set `ctime`, so an edit that restores the size and `mtime` still shows. */
function stampOf(stats: BigIntStats): string {
  return `${stats.dev}:${stats.ino}:${stats.size}:${stats.mtimeNs}:${stats.ctimeNs}`;
}
