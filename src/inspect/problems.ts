import { CageError, type Problem } from "../core/contract/errors.js";

/** The problems of a refusal. Any other error is a fault, and is thrown on. */
export function problemsOf(error: unknown): Problem[] {
  if (error instanceof CageError) return error.problems;
  throw error;
}
