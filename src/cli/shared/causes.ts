// Why a run ended as it did, for the lines at its end and for its review.
import type { ExplainedDenial, Outcome } from "../../index.js";

export const ENDINGS: Partial<Record<Outcome, string>> = {
  timeout: "The run was ended at its time limit. --timeout sets it.",
  "output-limit": "The run was ended at its output limit. --max-output sets it.",
  "cpu-limit": "The run was ended at its CPU time limit. --cpu-time sets it.",
  "memory-limit": "The run was ended at its memory limit. --memory sets it.",
  "task-limit": "The run was ended at its limit of processes and threads. --tasks sets it.",
  "disk-limit": "The run was ended at its disk limit. --disk sets it.",
  "request-limit": "The run was ended at its limit of requests with a key. --max-requests sets it.",
  "stdin-failed": "The command did not take all of its input.",
  lost: "The cage's own helper died, so the run was ended and its status is unknown. Try `runcage doctor`.",
};

/** The denials that may have caused a failure, the likeliest first. */
export function likelyCauses(denials: ExplainedDenial[]): ExplainedDenial[] {
  // Programs try many files that they can do without, so a refused read is the least likely cause.
  const causes = denials
    .filter(({ harmless }) => !harmless)
    .sort((one, other) => Number(one.operation === "read") - Number(other.operation === "read"));
  // Each rule's first comes before any rule's second, so that one noisy rule cannot hide the others.
  const rules = new Set<string>();
  const firsts: ExplainedDenial[] = [];
  const others: ExplainedDenial[] = [];
  for (const denial of causes) {
    (rules.has(denial.rule) ? others : firsts).push(denial);
    rules.add(denial.rule);
  }
  return [...firsts, ...others];
}
