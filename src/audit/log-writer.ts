import { closeSync, constants, ftruncateSync, readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { LogEvent } from "../contract/evidence.js";
import type { FileLock } from "../contract/run.js";
import { isIntact, logPath, NEWLINE, openLog, SEAL_BYTES, sealEntry, statedHash } from "./log-line.js";

const SCAN_BYTES = 65_536;

/** Adds one entry to the chain. It reads only the end of the log, so its cost does not grow. */
export async function appendEntry(stateDir: string, event: LogEvent, lock: FileLock): Promise<void> {
  await lock(join(stateDir, "audit.lock"), () => {
    const { fd, size } = openLog(logPath(stateDir), constants.O_RDWR | constants.O_APPEND | constants.O_CREAT);
    try {
      const tail = readBefore(fd, size, SEAL_BYTES + 1);
      const torn = size > 0 && tail.at(-1) !== NEWLINE;
      const previous = torn ? heal(fd, size) : statedHash(tail.subarray(0, -1));
      writeFileSync(fd, sealEntry(event, previous).line);
    } finally {
      closeSync(fd);
    }
  });
}

/** Mends a log that ends in mid-line, and returns the hash to continue from. */
function heal(fd: number, size: number): string | null {
  const start = lastLineStart(fd, size);
  const fragment = readBefore(fd, size, size - start);
  if (isIntact(fragment)) {
    writeFileSync(fd, "\n");
    return statedHash(fragment);
  }
  ftruncateSync(fd, start);
  const previous = statedHash(readBefore(fd, start, SEAL_BYTES + 1).subarray(0, -1));
  const { line, hash } = sealEntry({ event: "repaired", droppedBytes: fragment.length }, previous);
  writeFileSync(fd, line);
  return hash;
}

function lastLineStart(fd: number, size: number): number {
  for (let end = size; end > 0; end -= SCAN_BYTES) {
    const chunk = readBefore(fd, end, SCAN_BYTES);
    const at = chunk.lastIndexOf(NEWLINE);
    if (at >= 0) return end - chunk.length + at + 1;
  }
  return 0;
}

function readBefore(fd: number, end: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(Math.min(end, length));
  return buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, end - buffer.length));
}
