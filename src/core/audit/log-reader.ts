import type { LogEntry, LogVerdict } from "../contract/evidence.js";
import { isIntact, logPath } from "./log-line.js";
import { readLines } from "./log-scanner.js";

const MAX_PROBLEMS = 100;
const FIRST_WINDOW = 65_536;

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
