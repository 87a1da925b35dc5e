import { readFileSync } from "node:fs";
import { decodeName } from "./names.js";

/** Field 22 of /proc/PID/stat, counted from the state, which is field 3. */
const START_TIME_FIELD = 19;

export interface ProcessStatus {
  /** One letter, as `ps` shows it: `T` is stopped, and `Z` has ended but was not waited for. */
  state: string;
  /** Clock ticks from the boot. With the pid, it tells this process from a later one. */
  startTime: string;
}

/** Undefined once the process has gone. */
export function processStatus(pid: number): ProcessStatus | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    // The name before the state is in parentheses, and may itself hold any.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return { state: fields[0] ?? "", startTime: fields[START_TIME_FIELD] ?? "" };
  } catch {
    return undefined;
  }
}

/** The words of a process or a thread. None once it has ended. */
export function commandLineOf(pid: number): string[] {
  try {
    const words = decodeName(readFileSync(`/proc/${pid}/cmdline`)).split("\0");
    return words.at(-1) === "" ? words.slice(0, -1) : words;
  } catch {
    return [];
  }
}
