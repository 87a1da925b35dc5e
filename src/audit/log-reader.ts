import { constants, createReadStream } from "node:fs";
import { CageError } from "../base/errors.js";
import type { LogEntry, LogVerdict } from "../contract/evidence.js";
import { isIntact, logPath, NEWLINE, openLog } from "./log-line.js";
import { errnoOf, messageOf } from "../base/state-files.js";

const MAX_PROBLEMS = 100;
const FIRST_WINDOW = 65_536;

interface Line {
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
    if (!isIntact(bytes)) complain("This entry does not match its hash: it was changed.");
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
    return { lines: splitLines(createReadStream(path, { fd, start, end: Math.max(0, size - 1) })), fromStart: !start };
  } catch (cause) {
    if (errnoOf(cause) === "ENOENT") return { lines: [], fromStart: true };
    const message = `The audit log cannot be read: ${messageOf(cause)}. Check stateDir, and run as the log's owner.`;
    throw new CageError("STATE_UNAVAILABLE", message, { cause });
  }
}

async function* splitLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<Line> {
  let pending: Buffer[] = [];
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; start = end + 1, end = chunk.indexOf(NEWLINE, start)) {
      yield { bytes: Buffer.concat([...pending, chunk.subarray(start, end)]), whole: true };
      pending = [];
    }
    if (start < chunk.length) pending.push(chunk.subarray(start));
  }
  if (pending.length > 0) yield { bytes: Buffer.concat(pending), whole: false };
}
