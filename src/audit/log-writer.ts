import { closeSync, constants, ftruncateSync, readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { LogEvent } from "../contract/evidence.js";
import type { FileLock } from "../contract/run.js";
import {
  CHUNK_BYTES,
  isIntactAt,
  logPath,
  NEWLINE,
  openLog,
  readBefore,
  SEAL_BYTES,
  sealEntry,
  statedHash,
} from "./log-line.js";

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
  if (isIntactAt(fd, start, size)) {
    writeFileSync(fd, "\n");
    return statedHash(readBefore(fd, size, SEAL_BYTES));
  }
  ftruncateSync(fd, start);
  const previous = statedHash(readBefore(fd, start, SEAL_BYTES + 1).subarray(0, -1));
  const { line, hash } = sealEntry({ event: "repaired", droppedBytes: size - start }, previous);
  writeFileSync(fd, line);
  return hash;
}

function lastLineStart(fd: number, size: number): number {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let end = size; end > 0; end -= CHUNK_BYTES) {
    const start = Math.max(0, end - CHUNK_BYTES);
    const at = chunk.subarray(0, readSync(fd, chunk, 0, end - start, start)).lastIndexOf(NEWLINE);
    if (at >= 0) return start + at + 1;
  }
  return 0;
}
