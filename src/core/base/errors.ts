/** The name of a failed system call's error, such as `ENOENT`. */
export function errnoOf(error: unknown): string | undefined {
  const { code, errno } = (error ?? {}) as NodeJS.ErrnoException;
  // Node has no name for EDQUOT.
  return errno === -122 ? "EDQUOT" : code;
}

/** An `AggregateError` has an empty message, so its code stands in. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.message || (errnoOf(error) ?? error.name);
}

/** The result of `work`, or undefined if it fails with one of these errors. */
export function ignoring<Result>(errnos: string[], work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (errnos.includes(errnoOf(error) ?? "")) return undefined;
    throw error;
  }
}
