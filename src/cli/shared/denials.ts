import type { ExplainedDenial } from "../../index.js";

/** For each denial that may be a cause, what was refused and, unless the one before said the same, its remedy. */
export function describeDenials(denials: ExplainedDenial[]): string[][] {
  // Programs try many files that they can do without, so a refused read is the least likely cause.
  const causes = denials
    .filter(({ harmless }) => !harmless)
    .sort((one, other) => Number(one.operation === "read") - Number(other.operation === "read"));
  // Each rule's first two come before any rule's third, so that one noisy rule cannot hide the others.
  const isEarly = (denial: ExplainedDenial): boolean =>
    causes.filter(({ rule }) => rule === denial.rule).indexOf(denial) < 2;
  const ranked = [...causes.filter(isEarly), ...causes.filter((denial) => !isEarly(denial))];
  return ranked.map(({ operation, target, rule, remedy }, at) => [
    `${operation} ${target} (${rule})`,
    ...(remedy.text === ranked[at - 1]?.remedy.text ? [] : [remedy.text]),
  ]);
}
