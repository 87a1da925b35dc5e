import { messageOf } from "../../core/base/errors.js";
import { CageError, isDiskFullError, type CageErrorDetails } from "../../core/contract/errors.js";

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
