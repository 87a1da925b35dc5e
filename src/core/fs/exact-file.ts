import { closeSync, constants, fstatSync, openSync, readlinkSync, readSync } from "node:fs";
import { decodeName, fsPath } from "../base/names.js";

const O_PATH = 0x200000;
const SIZE_LIMIT = 1 << 20;

/** Reads a regular file of up to 1 MiB at a canonical path, though a run may be putting links on the way meanwhile. */
export function readExactly(path: string): { bytes: Buffer; mode: number; modified: Date } | undefined {
  const opened: number[] = [];
  try {
    const pin = openSync(fsPath(path), O_PATH | constants.O_NOFOLLOW);
    opened.push(pin);
    const stats = fstatSync(pin);
    const link = `/proc/self/fd/${pin}`;
    if (!stats.isFile() || stats.size > SIZE_LIMIT || decodeName(readlinkSync(link, "buffer")) !== path)
      return undefined;
    const file = openSync(link, constants.O_RDONLY | constants.O_NONBLOCK);
    opened.push(file);
    const bytes = Buffer.alloc(stats.size);
    return { bytes: bytes.subarray(0, readSync(file, bytes)), mode: stats.mode, modified: stats.mtime };
  } catch {
    return undefined;
  } finally {
    for (const fd of opened) closeSync(fd);
  }
}
