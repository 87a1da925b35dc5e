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
import { CageError } from "../../../core/contract/errors.js";
import type { Pause } from "../../../core/base/pace.js";
import { parentOf } from "../../../core/base/paths.js";
import { errnoOf } from "../../../core/base/errors.js";
import { setAside } from "../../../core/state/damaged.js";
import { makeStateDirectory } from "../../../core/state/directories.js";

export const CHUNK = 1 << 20;
const ZEROS = Buffer.alloc(CHUNK);

/** Files named by the SHA-256 of their bytes. Only the holder of the store's lock may add any. */
export class Objects {
  addedBytes = 0;
  readonly #draft: string;

  constructor(
    private readonly stateDir: string,
    readonly directory: string,
  ) {
    this.#draft = `${directory}/draft`;
  }

  pathOf(hash: string): string {
    return `${this.directory}/${hash.slice(0, 2)}/${hash.slice(2)}`;
  }

  /** By size too, since a power cut can leave an object empty. */
  has(hash: string, size: number): boolean {
    const stats = statSync(this.pathOf(hash), { throwIfNoEntry: false });
    return stats?.isFile() === true && stats.size === size;
  }

  put(bytes: Buffer): string {
    const hash = createHash("sha256").update(bytes).digest("hex");
    if (this.has(hash, bytes.length)) return hash;
    writeFileSync(this.#draft, bytes, { mode: 0o600 });
    this.#publish(hash, bytes.length);
    return hash;
  }

  /** Stores the first `size` bytes of an open file. */
  async putFile(source: number, size: number, pause: Pause): Promise<{ hash: string; size: number }> {
    const draft = openSync(this.#draft, "w", 0o600);
    const copied = await copy(source, draft, size, pause).finally(() => closeSync(draft));
    this.#publish(copied.hash, copied.size);
    return copied;
  }

  read(hash: string): Buffer {
    const source = this.#open(hash);
    try {
      const bytes = readFileSync(source);
      if (createHash("sha256").update(bytes).digest("hex") !== hash) throw this.damaged(hash);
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
    try {
      return openSync(this.pathOf(hash), "r");
    } catch (error) {
      throw errnoOf(error) === "ENOENT" ? this.damaged(hash) : error;
    }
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
  }
}

const buffers: Buffer[] = [];

/** Skips chunks of zeros, so that a sparse file stays one. */
async function copy(from: number, to: number, most: number, pause: Pause): Promise<{ hash: string; size: number }> {
  const hash = createHash("sha256");
  const buffer = buffers.pop() ?? Buffer.allocUnsafe(CHUNK);
  let size = 0;
  for (;;) {
    const length = readSync(from, buffer, 0, Math.min(CHUNK, most - size), size);
    if (length === 0) break;
    const chunk = buffer.subarray(0, length);
    hash.update(chunk);
    let written = chunk.equals(ZEROS) ? length : 0;
    while (written < length) written += writeSync(to, chunk, written, length - written, size + written);
    size += length;
    await pause();
  }
  ftruncateSync(to, size);
  buffers[0] = buffer;
  return { hash: hash.digest("hex"), size };
}
export type { Pause };
