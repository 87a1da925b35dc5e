import { closeSync, constants, fstatSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { decodeName, fsPath } from "../base/names.js";

/** Reads a file that may be hostile: never blocks, and gives undefined if it is missing, not regular or too big. */
export function readBounded(path: string, maxBytes: number): Buffer | undefined {
  return readRegular(path, (size) => (size > maxBytes ? undefined : size));
}

/** The same for a file's first bytes, however long it is. */
export function readStart(path: string, maxBytes: number): Buffer | undefined {
  return readRegular(path, (size) => Math.min(size, maxBytes));
}

/** Throws if the path leads nowhere. */
export function realPath(path: string): string {
  return decodeName(realpathSync.native(fsPath(path), "buffer"));
}

export function realPathIfAny(path: string): string | undefined {
  try {
    return realPath(path);
  } catch {
    return undefined;
  }
}

function readRegular(path: string, lengthFor: (size: number) => number | undefined): Buffer | undefined {
  let fd: number | undefined;
  try {
    // Merely opening a device or a FIFO can have effects.
    if (!statSync(fsPath(path), { throwIfNoEntry: false })?.isFile()) return undefined;
    fd = openSync(fsPath(path), constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
    const stats = fstatSync(fd);
    const length = stats.isFile() ? lengthFor(stats.size) : undefined;
    if (length === undefined) return undefined;
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, 0));
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
