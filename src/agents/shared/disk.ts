import { statfsSync } from "node:fs";
import { errnoOf, messageOf } from "../../core/base/errors.js";
import { CageError, type CageErrorDetails } from "../../core/contract/errors.js";

/** Less than Codex's databases take. */
const NEARLY_NOTHING = 256 * 1024;

/** The error for a failure of the supervisor's own work in a directory. */
export function asDiskError(cause: unknown, directory: string, details: CageErrorDetails = {}): CageError {
  if (cause instanceof CageError) return cause;
  if (isDiskFullError(cause)) return diskFull(directory, { ...details, cause });
  const message = `Cannot write in ${directory}: ${messageOf(cause)}. Check that this user owns it and can write there.`;
  return new CageError("STATE_UNAVAILABLE", message, { ...details, cause });
}

export function diskFull(directory: string, details: CageErrorDetails): CageError {
  const message = `The disk that holds ${directory} is full, or this user's quota on it is used up. Free some space and try again.`;
  return new CageError("DISK_FULL", message, { ...details, reason: "limit" });
}

export function isDiskFullError(error: unknown): boolean {
  return ["ENOSPC", "EDQUOT"].includes(errnoOf(error) ?? "");
}

export function isDiskFull(directory: string): boolean {
  const { bavail, bsize, blocks, ffree, files } = statfsSync(directory);
  // A file system without such a limit reports a total of zero.
  return (blocks > 0 && bavail * bsize < NEARLY_NOTHING) || (files > 0 && ffree === 0);
}
