import { isWithin } from "../base/names.js";
import { readBounded } from "../base/files.js";
import { NAME, type Find } from "../helper/walk.js";
import type { PolicyData } from "./data.js";
import { childOf, isBelow, nameOf, parentOf } from "../base/paths.js";
import { startupNames } from "./startup/trees.js";
import type { Survey } from "./survey-state.js";

/** Whether `notSecret` lifts a path in one of these trees. */
export type Lifter = (path: string, trees: string[]) => boolean;

const CONTENT_LIMIT = 1 << 20;
const LITERAL_START = /^(?:\\.|[^\\*?[\]{}()|])*/s;
const PRIVATE_KEY = /PRIVATE KEY-----/;
/** A literal value: `${NPM_TOKEN}` holds nothing. */
const REGISTRY_TOKEN =
  /(?:_auth|_authToken|_password|npmAuthToken|npmAuthIdent)["']?[ \t]*[=:][ \t]*["']?[^\s"'$]|:\/\/[^/\s:@]{1,256}:[^/\s@$]{1,4096}@/i;

/** The (pattern, flags) pairs for the helper's walk and broker. */
export function namePatterns(data: PolicyData): (string | number)[] {
  return [
    ...data.names.flatMap(({ means, patterns }) => {
      const flags = means.reduce((all, meaning) => all | NAME[meaning], 0);
      return patterns.flatMap((pattern) => [pattern, flags]);
    }),
    ...startupNames(data).flatMap((name) => [name, NAME.notable]),
  ];
}

export async function loadLifter({ notSecret }: Survey["settings"]): Promise<Lifter> {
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
export function liftMissing({ settings, trees, disk, lifted }: Survey): void {
  for (const { path } of settings.notSecret.map(fixedPartOf).filter(({ whole }) => whole)) {
    const places = path.startsWith("/") ? [path] : trees.map((tree) => childOf(tree, path));
    lifted.push(...places.filter((place) => !disk.stat(place)));
  }
}

/** Makes a hole of a find whose name is a secret's, unless it turns out to be none. */
export function judgeName(survey: Survey, find: Find, lifts: Lifter): void {
  if (!(find.flags & (NAME.secret | NAME.secretDirectory | NAME.suspect))) return;
  const roots = [find.root.path, ...survey.trees.filter((tree) => isWithin(find.path, tree))];
  if (isSecret(survey, find) && !lifts(find.path, roots)) survey.addFound(find.path, "secret", "secret-name");
  else survey.lifted.push(find.path);
}

function isSecret(survey: Survey, { path, flags, root }: Find): boolean {
  const { disk } = survey;
  const { real, stats } = disk.trace(path);
  if (stats?.isDirectory()) {
    const directory = parentOf(path);
    const name = nameOf(path).toLowerCase();
    if (name === ".env" && disk.stat(`${real}/pyvenv.cfg`)) return false;
    if (name !== "secrets" || directory === root.path) return (flags & NAME.secretDirectory) !== 0;
    if (!disk.stat(`${directory}/.git`)) return false;
    survey.pinCheckout(directory);
    return true;
  }
  if (flags & NAME.secret) return true;
  if (!(flags & NAME.suspect) || !stats) return false;
  // What cannot be read whole may hold anything.
  const text = readBounded(real, CONTENT_LIMIT)?.toString("latin1");
  return text === undefined || PRIVATE_KEY.test(text) || REGISTRY_TOKEN.test(text);
}
