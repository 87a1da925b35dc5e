import { constants as bufferLimits } from "node:buffer";
import { closeSync, constants, read } from "node:fs";
import { promisify } from "node:util";
import { errnoOf, messageOf } from "../base/errors.js";
import { CageError } from "../contract/errors.js";
import type { LogEntry, LogFilter, LogVerdict } from "../contract/evidence.js";
import { isIntact, isIntactAt, logPath, NEWLINE, openLog, readBefore } from "./log-line.js";

const MAX_PROBLEMS = 100;
const FIRST_WINDOW = 65_536;
const PIECE_BYTES = 2 ** 20;
/** An entry is a few kilobytes. A longer line than this is held only once its hash shows that it is one. */
const LONG_LINE = 2 ** 20;
const COMPRESSED = /\.(gz|xz|zst|bz2)$/;

interface Line {
  /** Empty for a long line that is no entry. They may be overwritten once the next line is asked for. */
  bytes: Buffer;
  /** False for a last line that has no newline. */
  whole: boolean;
}

/** The log's entries, oldest first. It checks nothing. */
export async function readLog(stateDir: string, filter: LogFilter = {}): Promise<LogEntry[]> {
  const { last = Infinity, label, file } = filter;
  // Only a run's first entry has its label, and that may lie before any window.
  const firstWindow = last === Infinity || label !== undefined ? Infinity : FIRST_WINDOW;
  for (let window = firstWindow; ; window *= 8) {
    const entries: LogEntry[] = [];
    const isWanted = selection(filter);
    const { lines, fromStart } = readLines(stateDir, file, window);
    for await (const { bytes } of lines) {
      const entry = parseEntry(bytes);
      if (entry && isWanted(entry)) entries.push(entry);
    }
    if (fromStart || entries.length >= last) return entries.slice(Math.max(0, entries.length - last));
  }
}

/** Checks each entry's hash and its link to the one before. `head` is a hash, noted earlier, that must still be there. */
export async function verifyLog(
  stateDir: string,
  expected: { head?: string; file?: string } = {},
): Promise<LogVerdict> {
  const path = expected.file ?? logPath(stateDir);
  const verdict: LogVerdict = { ok: true, path, entries: 0, head: null, tornTail: false, problems: [] };
  let headFound = expected.head === undefined;
  let line = 0;
  const complain = (message: string): void => {
    verdict.ok = false;
    if (verdict.problems.length < MAX_PROBLEMS) verdict.problems.push({ line, message });
  };
  for await (const { bytes, whole } of readLines(stateDir, expected.file, Infinity).lines) {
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
  // probe missing-log-not-intact: false
  if (line === 1) {
    complain("The log is missing or empty: nothing has run yet, or it was removed. Give a rotated one with --file.");
  } else if (!headFound) {
    complain(`No entry has the hash ${expected.head}: the log's tail was removed, or it was rewritten or rotated.`);
  }
  return verdict;
}

/** A test for the entries of one pass through the log, in their order. */
function selection({ id, label }: LogFilter): (entry: LogEntry) => boolean {
  const labelled = new Set<string>();
  return (entry) => {
    if (!("id" in entry)) return id === undefined && label === undefined;
    if (label !== undefined && entry.event === "start" && entry.label === label) labelled.add(entry.id);
    return entry.id.startsWith(id ?? "") && (label === undefined || labelled.has(entry.id));
  };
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

/** The lines in the last `window` bytes of `file`, or else of the present log. What is appended meanwhile is left out. */
function readLines(
  stateDir: string,
  file: string | undefined,
  window: number,
): { lines: AsyncIterable<Line> | Line[]; fromStart: boolean } {
  try {
    if (file !== undefined && COMPRESSED.test(file)) throw new Error(`${file} is compressed`);
    const { fd, size } = openLog(file ?? logPath(stateDir), constants.O_RDONLY);
    const start = Math.max(0, size - window);
    return { lines: linesBetween(fd, start, size), fromStart: start === 0 };
  } catch (cause) {
    if (errnoOf(cause) === "ENOENT" && file === undefined) return { lines: [], fromStart: true };
    const remedy = file === undefined ? "Check stateDir, and run as the log's owner." : "Give a plain, unpacked file.";
    throw new CageError("STATE_UNAVAILABLE", `The audit log cannot be read: ${messageOf(cause)}. ${remedy}`, { cause });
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
