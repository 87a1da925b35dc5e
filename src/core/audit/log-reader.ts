import { constants as bufferLimits } from "node:buffer";
import { closeSync, constants, read } from "node:fs";
import { promisify } from "node:util";
import { errnoOf, messageOf } from "../base/errors.js";
import { CageError } from "../contract/errors.js";
import type { LogEntry, LogVerdict } from "../contract/evidence.js";
import { isIntact, isIntactAt, logPath, NEWLINE, openLog, readBefore } from "./log-line.js";

const MAX_PROBLEMS = 100;
const FIRST_WINDOW = 65_536;
const PIECE_BYTES = 2 ** 20;
/** An entry is a few kilobytes. A longer line than this is held only once its hash shows that it is one. */
const LONG_LINE = 2 ** 20;

interface Line {
  /** Empty for a long line that is no entry. They may be overwritten once the next line is asked for. */
  bytes: Buffer;
  /** False for a last line that has no newline. */
  whole: boolean;
}

/** The log's entries, oldest first: all, the `last` few, or those whose run id starts with `id`. It checks nothing. */
export async function readLog(stateDir: string, filter: { last?: number; id?: string } = {}): Promise<LogEntry[]> {
  const { last = Infinity, id } = filter;
  for (let window = last === Infinity ? Infinity : FIRST_WINDOW; ; window *= 8) {
    const entries: LogEntry[] = [];
    const { lines, fromStart } = readLines(logPath(stateDir), window);
    for await (const { bytes } of lines) {
      const entry = parseEntry(bytes);
      if (entry && (id === undefined || ("id" in entry && entry.id.startsWith(id)))) entries.push(entry);
    }
    if (fromStart || entries.length >= last) return entries.slice(Math.max(0, entries.length - last));
  }
}

/** Checks each entry's hash and its link to the one before. `head` is a hash, noted earlier, that must still be there. */
export async function verifyLog(stateDir: string, expected: { head?: string } = {}): Promise<LogVerdict> {
  const path = logPath(stateDir);
  const verdict: LogVerdict = { ok: true, path, entries: 0, head: null, tornTail: false, problems: [] };
  let headFound = expected.head === undefined;
  let line = 0;
  const complain = (message: string): void => {
    verdict.ok = false;
    if (verdict.problems.length < MAX_PROBLEMS) verdict.problems.push({ line, message });
  };
  for await (const { bytes, whole } of readLines(path, Infinity).lines) {
    line++;
    const entry = parseEntry(bytes);
    if (!entry) {
      if (whole) complain("This line is not a log entry: it was changed or put in.");
      else verdict.tornTail = true;
      continue;
    }
    // probe changed-entry-found: false
    if (!isIntact(bytes)) complain("This entry does not match its hash: it was changed.");
    // probe removed-entry-found: false
    if (entry.previous !== verdict.head) complain("The chain breaks here: entries were removed, added or reordered.");
    if (entry.version !== 1) complain("This entry is in another version's format. Check it with that runcage.");
    headFound ||= entry.hash === expected.head;
    verdict.head = entry.hash;
    verdict.entries++;
  }
  line++;
  if (!headFound) complain(`No entry has the hash ${expected.head}: the log's tail was removed, or it was rewritten.`);
  return verdict;
}

function parseEntry(bytes: Buffer): LogEntry | undefined {
  try {
    const entry = JSON.parse(bytes.toString()) as Record<string, unknown>;
    const texts = [entry.at, entry.event, entry.hash, "id" in entry ? entry.id : ""];
    return texts.every((text) => typeof text === "string") ? (entry as unknown as LogEntry) : undefined;
  } catch {
    return undefined;
  }
}

/** The lines in the file's last `window` bytes. What is appended meanwhile is left out. */
function readLines(path: string, window: number): { lines: AsyncIterable<Line> | Line[]; fromStart: boolean } {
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
  // probe long-line-not-held: true
  if (length <= LONG_LINE) return readBefore(fd, end, length);
  // Each entry was a string in its writer.
  // probe long-entry-kept: false
  const isEntry = length <= bufferLimits.MAX_STRING_LENGTH && isIntactAt(fd, start, end);
  return isEntry ? readBefore(fd, end, length) : Buffer.alloc(0);
}
