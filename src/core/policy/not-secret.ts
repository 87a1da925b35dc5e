import { childOf, isBelow } from "../base/paths.js";
import type { Site } from "./site.js";

/** Whether `notSecret` lifts a path in one of these trees. */
export type Lifter = (path: string, trees: string[]) => boolean;

const LITERAL_START = /^(?:\\.|[^\\*?[\]{}()|])*/s;

export async function loadLifter({ settings: { notSecret } }: { settings: { notSecret: string[] } }): Promise<Lifter> {
  if (notSecret.length === 0) return () => false;
  const { default: picomatch } = await import("picomatch/posix.js");
  const matches = picomatch(notSecret, { dot: true, nonegate: true });
  return (path, trees) =>
    matches(path) || trees.some((tree) => isBelow(path, tree) && matches(path.slice(tree.length + 1)));
}

/** The names of a glob before its first wildcard, and whether that is all of it. */
export function fixedPartOf(glob: string): { path: string; whole: boolean } {
  const start = LITERAL_START.exec(glob)?.[0] ?? "";
  const whole = start === glob;
  return { path: (whole ? start : start.replace(/\/?[^/]*$/, "")).replace(/\\(.)/gs, "$1"), whole };
}

/** The broker knows no globs, so a name that is yet to be made is lifted only where `notSecret` spells it out. */
export function liftedMissing({ settings, trees, disk }: Site): string[] {
  return settings.notSecret
    .map(fixedPartOf)
    .filter(({ whole }) => whole)
    .flatMap(({ path }) => (path.startsWith("/") ? [path] : trees.map((tree) => childOf(tree, path))))
    .filter((place) => !disk.stat(place));
}
