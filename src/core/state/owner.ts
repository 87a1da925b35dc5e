// A temporary entry in stateDir has a directory `owner`, on which the process that made it holds a lease. So once that
// lease can be had, the process has gone, however it ended and in whichever container it ran.
import { existsSync, mkdirSync, renameSync, rmdirSync } from "node:fs";
import { errnoOf, ignoring } from "../base/errors.js";
import type { HelperBinary } from "../helper/binary.js";
import { takeLease, type EndLease } from "./lease.js";

/** Ties an entry to this process. */
export async function own(entry: string, helper?: HelperBinary): Promise<EndLease> {
  // It gets its name only with the lease on it, or a sweep could come in between.
  const draft = `${entry}/owner.new`;
  mkdirSync(draft);
  const end = await takeLease(draft, { helper });
  try {
    renameSync(draft, `${entry}/owner`);
  } catch (error) {
    end();
    throw error;
  }
  return end;
}

/** Makes it an entry that outlasts its process. */
export function disown(entry: string): void {
  ignoring(["ENOENT"], () => rmdirSync(`${entry}/owner`));
}

/** Whether the entry is temporary, and its process has gone. */
export async function isOrphaned(entry: string, helper?: HelperBinary): Promise<boolean> {
  if (!existsSync(`${entry}/owner`)) return false;
  const owned = new Error("Its process lives.");
  try {
    // A lease makes a file at a name that is missing. With the dot, it fails instead.
    const end = await takeLease(`${entry}/owner/.`, { shared: true, waitMs: 0, busy: () => owned, helper });
    end();
    return true;
  } catch (error) {
    if (error === owned || errnoOf(error) === "ENOENT") return false;
    throw error;
  }
}
