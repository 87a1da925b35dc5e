import { messageOf } from "../../core/base/errors.js";
import { CageError, diskFull, isDiskFullError, type CageErrorDetails } from "../../core/contract/errors.js";

/** The error for a failure of the supervisor's own work in a directory. */
export function asDiskError(cause: unknown, directory: string, details: CageErrorDetails = {}): CageError {
  if (cause instanceof CageError) return cause;
  if (isDiskFullError(cause)) return diskFull(directory, { ...details, cause });
  const message = `Cannot write in ${directory}: ${messageOf(cause)}. Check that this user owns it and can write there.`;
  return new CageError("STATE_UNAVAILABLE", message, { ...details, cause });
}
