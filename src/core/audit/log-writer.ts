import { closeSync, constants, fstatSync, readSync } from "node:fs";
import type { LogEvent } from "../contract/evidence.js";
import type { Append, LogAddition } from "../helper/append.js";
import { HelperBinary } from "../helper/binary.js";
import { withHelper } from "../helper/session.js";
import { statePath } from "../state/kind.js";
import { AUDIT_LOCK } from "../state/kinds.js";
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

/** The lock is kept between tries, so only a writer that ignores it, or a long stop of this process, uses one up. */
const TRIES = 20;

/**
 * Adds one entry to the chain. It reads only the end of the log, so its cost does not grow. Without `append`, it starts
 * a helper of its own.
 */
export async function appendEntry(stateDir: string, event: LogEvent, append?: Append): Promise<void> {
  if (!append) return withHelper(new HelperBinary(), (session) => appendEntry(stateDir, event, session.append));
  const path = logPath(stateDir);
  for (let tries = 0; tries < TRIES; tries++) {
    if (await append(statePath(stateDir, AUDIT_LOCK), additionTo(path, event))) return;
  }
  throw new Error(`${path} keeps changing while its lock is held`);
}

/** Read without the lock: the helper drops an addition that rests on anything but the log's present state. */
function additionTo(path: string, event: LogEvent): LogAddition {
  const { fd } = openLog(path, constants.O_RDWR | constants.O_CREAT);
  try {
    const seen = fstatSync(fd, { bigint: true });
    const { keep, text, previous } = endOfChain(fd, Number(seen.size));
    return { path, seen, keep, opensRun: event.event === "start", text: text + sealEntry(event, previous).line };
  } finally {
    closeSync(fd);
  }
}

/** The hash to continue from, and what mends a log that ends in mid-line. */
function endOfChain(fd: number, size: number): { keep: number; text: string; previous: string | null } {
  const hashBefore = (end: number): string | null => statedHash(readBefore(fd, end, SEAL_BYTES + 1).subarray(0, -1));
  if (size === 0 || readBefore(fd, size, 1)[0] === NEWLINE) return { keep: size, text: "", previous: hashBefore(size) };
  const start = lastLineStart(fd, size);
  // probe torn-line-not-held: readBefore(fd, size, size - start) && isIntactAt(fd, start, size)
  if (isIntactAt(fd, start, size))
    return { keep: size, text: "\n", previous: statedHash(readBefore(fd, size, SEAL_BYTES)) };
  const { line, hash } = sealEntry({ event: "repaired", droppedBytes: size - start }, hashBefore(start));
  return { keep: start, text: line, previous: hash };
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
