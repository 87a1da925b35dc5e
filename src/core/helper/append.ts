import type { BigIntStats } from "node:fs";
import type { Outgoing } from "./wire.js";

export interface LogAddition {
  path: string;
  /** The log as it was when its end was read. */
  seen: Pick<BigIntStats, "ino" | "size" | "ctimeNs">;
  /** How many of its bytes stay. */
  keep: number;
  /** It is written only if there is room for the entries that close all live runs. */
  opensRun: boolean;
  text: string;
}

/**
 * Has the helper add to a log under the `flock` on `lock`, so that a supervisor that is stopped holds up nobody.
 * False if the log has changed meanwhile: nothing was written, and the lock is kept a second for another try.
 */
export type Append = (lock: string, addition: LogAddition) => Promise<boolean>;

export function appendRequest(lock: string, patienceMs: number, addition: LogAddition): Outgoing[] {
  const { path, seen, keep, opensRun, text } = addition;
  const log = { path, inode: seen.ino, size: seen.size, changedNs: seen.ctimeNs };
  return [["append", { lock, patienceMs, ...log, keep, opensRun, text }]];
}
