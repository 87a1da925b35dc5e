// Ignore patterns as data, for where no git may be started. This loads a library, so import it on demand.
import ignore from "ignore";

/** A pattern that matches this name as well is about no directory in particular. */
const ANY_NAME = "\u0001";
/** A run can write the pattern and the path, and the time of a match grows steeply with each wildcard. */
const WILDCARD_LIMIT = 2;

/**
 * Whether a pattern in an ignore file names this very directory, or all in it. One that only covers it, as `dist/` or `*`
 * does, does not count. Nor does a negation. `directory` is relative to the file's own directory. Case is ignored.
 */
export function namesDirectory(ignoreFile: string, directory: string): boolean {
  const lines = ignoreFile.split("\n").map((line) => line.trim());
  return lines.filter((line) => /^[^#!]/.test(line)).some((pattern) => patternNames(pattern, directory));
}

function patternNames(pattern: string, directory: string): boolean {
  const path = pattern.replace(/\/\*{0,2}$/, "");
  const parent = path.slice(0, path.lastIndexOf("/") + 1);
  const last = path.slice(parent.length).replace(/\*+/g, "*");
  const name = directory.slice(directory.lastIndexOf("/") + 1);
  if (!matches(`/${last}`, name) || matches(`/${last}`, ANY_NAME)) return false;
  // Past the limit the pattern is taken to match, since that can only close more.
  const isTooInvolved = (parent.match(/\*+/g)?.length ?? 0) > WILDCARD_LIMIT;
  if (parent === "" || isTooInvolved) return true;
  // The last name is settled, so a plain one stands in for it on both sides.
  return matches(`${parent}${ANY_NAME}`, directory.slice(0, -name.length) + ANY_NAME);
}

function matches(pattern: string, directory: string): boolean {
  return ignore({ allowRelativePaths: true }).add([pattern]).ignores(`${directory}/`);
}
