import { constants as bufferLimits } from "node:buffer";
import { closeSync, constants, read } from "node:fs";
import { promisify } from "node:util";
import { CageError } from "../contract/errors.js";
import { errnoOf, messageOf } from "../state/state-files.js";
import { isIntactAt, NEWLINE, openLog, readBefore } from "./log-line.js";

const PIECE_BYTES = 2 ** 20;
/** An entry is a few kilobytes. A longer line than this is held only once its hash shows that it is one. */
const LONG_LINE = 2 ** 20;

export interface Line {
  /** Empty for a long line that is no entry. They may be overwritten once the next line is asked for. */
  bytes: Buffer;
  /** False for a last line that has no newline. */
  whole: boolean;
}

/** The lines in the file's last `window` bytes. What is appended meanwhile is left out. */
export function readLines(path: string, window: number): { lines: AsyncIterable<Line> | Line[]; fromStart: boolean } {
  try {
    const { fd, size } = openLog(path, constants.O_RDONLY);
    const start = Math.max(0, size - window);
    return { lines: linesBetween(fd, start, size), fromStart: start === 0 };
  } catch (cause) {
    if (errnoOf(cause) === "ENOENT") return { lines: [], fromStart: true };
    const message = `The audit log cannot be read: ${messageOf(cause)}. Check stateDir, and run as the log's owner.`;
    throw new CageError("STATE_UNAVAILABLE", message, { cause });
  }
}

/** Closes `fd`. A line that spans pieces is not gathered but read again, when its length is known. */
async function* linesBetween(fd: number, start: number, end: number): AsyncGenerator<Line> {
  const buffer = Buffer.allocUnsafe(Math.min(PIECE_BYTES, end - start));
  let lineStart = start;
  try {
    for (let offset = start; offset < end; offset += PIECE_BYTES) {
      const { bytesRead } = await promisify(read)(fd, buffer, 0, Math.min(PIECE_BYTES, end - offset), offset);
      const piece = buffer.subarray(0, bytesRead);
      for (let at = piece.indexOf(NEWLINE); at >= 0; at = piece.indexOf(NEWLINE, at + 1)) {
        const bytes = lineStart < offset ? lineAt(fd, lineStart, offset + at) : piece.subarray(lineStart - offset, at);
        yield { bytes, whole: true };
        lineStart = offset + at + 1;
      }
    }
    if (lineStart < end) yield { bytes: lineAt(fd, lineStart, end), whole: false };
  } finally {
    closeSync(fd);
  }
}

function lineAt(fd: number, start: number, end: number): Buffer {
  const length = end - start;
  // Each entry was a string in its writer.
  const mayBeEntry = length <= LONG_LINE || (length <= bufferLimits.MAX_STRING_LENGTH && isIntactAt(fd, start, end));
  return mayBeEntry ? readBefore(fd, end, length) : Buffer.alloc(0);
}
