// A run that fills the disk needs its undo, and the store often lies on that same disk. So each store holds a reserve,
// which it gives up when the disk is full. That leaves room for the lists of the trees, if not for a copy of every file.
import { randomBytes } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { ignoring } from "../../../core/base/errors.js";
import { replaceFile } from "../../../core/fs/replace.js";
import { freeBytes } from "../../../core/fs/room.js";
import type { Store } from "./store.js";

const RESERVE = "reserve";
const RESERVE_BYTES = 1 << 20;
/** What copies of files leave free for lists and records. */
const MARGIN_BYTES = 512 << 10;

/** Call before a run, with the lock held. */
export function keepReserve({ directory }: Store): void {
  if (existsSync(`${directory}/${RESERVE}`)) return;
  // Zeros would take no room on a file system that compresses.
  const bytes = randomBytes(Math.min(RESERVE_BYTES, Math.floor(freeBytes(directory) / 4)));
  ignoring(["ENOSPC", "EDQUOT"], () => replaceFile(directory, RESERVE, bytes));
}

/** How many bytes the copies of files may take. Call with the lock held. */
export function makeRoom({ directory }: Store): number {
  // probe store-gives-up-reserve: false
  if (freeBytes(directory) < RESERVE_BYTES) rmSync(`${directory}/${RESERVE}`, { force: true });
  const free = freeBytes(directory);
  return free - Math.min(MARGIN_BYTES, free / 2);
}
