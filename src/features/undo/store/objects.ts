import { createHash } from "node:crypto";
import {
  closeSync,
  ftruncateSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  statSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { open } from "node:fs/promises";
import { sha256 } from "../../../core/base/digest.js";
import { errnoOf, ignoring } from "../../../core/base/errors.js";
import type { Pause } from "../../../core/base/pace.js";
import { parentOf } from "../../../core/base/paths.js";
import { CageError } from "../../../core/contract/errors.js";
import type { Session } from "../../../core/helper/session.js";
import { setAside } from "../../../core/state/damaged.js";
import { makeStateDirectory } from "../../../core/state/directories.js";

export const CHUNK = 1 << 20;
const ZEROS = Buffer.alloc(CHUNK);
const BLOCK_BYTES = 4096;
/** Flushing a file system also waits for what other programs have written. Past this many files it is still quicker. */
const MOST_FLUSHED_SINGLY = 200;

interface Copied {
  hash: string;
  size: number;
}

/** Files named by the SHA-256 of their bytes. Only the holder of the store's lock may add any. */
export class Objects {
  addedBytes = 0;
  /** What is left of the disk for copies. */
  room = Infinity;
  readonly #draft: string;
  readonly #unflushed = new Set<string>();

  constructor(
    private readonly stateDir: string,
    readonly directory: string,
  ) {
    this.#draft = `${directory}/draft`;
  }

  pathOf(hash: string): string {
    return `${this.directory}/${hash.slice(0, 2)}/${hash.slice(2)}`;
  }

  has(hash: string, size: number): boolean {
    const stats = statSync(this.pathOf(hash), { throwIfNoEntry: false });
    return stats?.isFile() === true && stats.size === size;
  }

  /** No copy takes more than half of what is left, so that the store does not fill the disk itself. */
  hasRoomFor(size: number): boolean {
    return size <= this.room / 2;
  }

  put(bytes: Buffer): string {
    const hash = sha256(bytes);
    // A snapshot that was cut short may have left this object unflushed, and a power cut may then have spoilt it.
    this.#unflushed.add(hash);
    // probe store-checks-known-copies: this.has(hash, bytes.length)
    const isStored = this.has(hash, bytes.length) && readFileSync(this.pathOf(hash)).equals(bytes);
    if (isStored) return hash;
    writeFileSync(this.#draft, bytes, { mode: 0o600 });
    this.#publish(hash, bytes.length);
    return hash;
  }

  /** Stores the first `size` bytes of an open file. */
  async putFile(source: number, size: number, pause: Pause): Promise<Copied> {
    const draft = openSync(this.#draft, "w", 0o600);
    const copied = await copy(source, draft, size, pause).finally(() => closeSync(draft));
    this.#unflushed.add(copied.hash);
    this.#publish(copied.hash, copied.size);
    return copied;
  }

  /** The same bytes' object, if the store has it already. */
  async findFile(source: number, size: number, pause: Pause): Promise<Copied | undefined> {
    const read = await copy(source, undefined, size, pause);
    return this.has(read.hash, read.size) ? read : undefined;
  }

  /** Makes all that has been put outlast a power cut. No record may name an object before that. */
  async flush(session: Session): Promise<void> {
    const files = [...this.#unflushed].map((hash) => this.pathOf(hash));
    if (files.length > MOST_FLUSHED_SINGLY) {
      await session.syncFileSystem(this.directory);
    } else if (files.length > 0) {
      const store = parentOf(this.directory);
      const directories = [...new Set(files.map(parentOf)), this.directory, store, parentOf(store)];
      await Promise.all([...files, ...directories].map(flushFile));
    }
    this.#unflushed.clear();
  }

  read(hash: string): Buffer {
    const source = this.#open(hash);
    try {
      const bytes = readFileSync(source);
      if (sha256(bytes) !== hash) throw this.damaged(hash);
      return bytes;
    } finally {
      closeSync(source);
    }
  }

  async copyTo(hash: string, target: number, pause: Pause): Promise<void> {
    const source = this.#open(hash);
    const copied = await copy(source, target, Infinity, pause).finally(() => closeSync(source));
    // probe undo-checks-copies: remove
    if (copied.hash !== hash) throw this.damaged(hash);
  }

  damaged(hash: string): CageError {
    const remedy = `Other paths may still be undone by name. To start afresh, remove ${parentOf(this.directory)}.`;
    return new CageError("SNAPSHOT_FAILED", `The saved copy ${this.pathOf(hash)} is missing or damaged. ${remedy}`);
  }

  #open(hash: string): number {
    const fd = ignoring(["ENOENT"], () => openSync(this.pathOf(hash), "r"));
    if (fd === undefined) throw this.damaged(hash);
    return fd;
  }

  #publish(hash: string, size: number): void {
    const path = this.pathOf(hash);
    try {
      renameSync(this.#draft, path);
    } catch (error) {
      if (errnoOf(error) === "EISDIR") setAside(this.stateDir, path, "it is no regular file");
      else if (errnoOf(error) === "ENOENT") makeStateDirectory(this.stateDir, parentOf(path));
      else throw error;
      renameSync(this.#draft, path);
    }
    this.addedBytes += size;
    this.room -= size + BLOCK_BYTES;
  }
}

async function flushFile(path: string): Promise<void> {
  const file = await open(path, "r");
  try {
    await file.sync();
  } catch (error) {
    // Some file systems cannot sync a directory, and say so with EINVAL.
    if (errnoOf(error) !== "EINVAL") throw error;
  } finally {
    await file.close();
  }
}

let spareBuffer: Buffer | undefined;

/** Without `to`, it only reads. It skips chunks of zeros, so that a sparse file stays one. */
async function copy(from: number, to: number | undefined, most: number, pause: Pause): Promise<Copied> {
  const hash = createHash("sha256");
  const buffer = spareBuffer ?? Buffer.allocUnsafe(CHUNK);
  spareBuffer = undefined;
  let size = 0;
  for (;;) {
    const length = readSync(from, buffer, 0, Math.min(CHUNK, most - size), size);
    if (length === 0) break;
    const chunk = buffer.subarray(0, length);
    hash.update(chunk);
    if (to !== undefined && !chunk.equals(ZEROS)) writeAll(to, chunk, size);
    size += length;
    await pause();
  }
  if (to !== undefined) ftruncateSync(to, size);
  spareBuffer = buffer;
  return { hash: hash.digest("hex"), size };
}

function writeAll(fd: number, bytes: Buffer, position: number): void {
  let written = 0;
  while (written < bytes.length) written += writeSync(fd, bytes, written, bytes.length - written, position + written);
}
