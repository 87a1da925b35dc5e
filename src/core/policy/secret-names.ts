import { readBounded } from "../fs/read.js";
import { isWithin } from "../base/names.js";
import { isWithinAny } from "../base/paths.js";
import { NAME, type Find } from "../helper/walk.js";
import { holdsCredential } from "../secrets/patterns.js";
import { pathsOf, type PolicyData } from "./data.js";
import { holeAt, holeFoundAt, join, NOTHING, warning, type Found } from "./found.js";
import { liftedMissing, loadLifter, type Lifter } from "./not-secret.js";
import { mapPaced } from "./paced.js";
import type { Finds } from "./search.js";
import { secretsInDirectory } from "./secret-directories.js";
import type { Site } from "./site.js";

export interface NamedDirectory {
  name: string;
  flags: number;
  /** It lies directly in the root of its tree. */
  isAtTop: boolean;
  /** Whether it has a `pyvenv.cfg`. */
  isVirtualenv: () => boolean;
}

/** What a directory's name makes secret of its content. */
export type SecretPart = "nothing" | "everything" | "all-but-source" | "all-but-virtualenv";

export const ANY_SECRET_NAME: number = NAME.secret | NAME.secretDirectory | NAME.suspect;

const CONTENT_LIMIT = 1 << 20;

/** The secrets among what the walk found, and the directories that it could not search. */
export async function secretsByName(site: Site, finds: Finds): Promise<Found> {
  const lifts = await loadLifter(site);
  const judge = (find: Find): Found => (find.type === "blind" ? unsurveyed(site, find) : judgeName(site, find, lifts));
  return join([
    ...finds.single.map((find) => withIdleRead(site, find, judge(find))),
    ...(await mapPaced(finds.named, judge)),
    ...finds.private.map(({ path, type }) => holeAt(path, "secret", type === "blind" ? "unsurveyed" : "system-secret")),
    { ...NOTHING, lifted: liftedMissing(site) },
  ]);
}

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

function judgeName(site: Site, find: Find, lifts: Lifter): Found {
  if (!(find.flags & ANY_SECRET_NAME)) return NOTHING;
  const roots = [find.root.path, ...site.trees.filter((tree) => isWithin(find.path, tree))];
  const isLifted = (path: string): boolean => lifts(path, roots);
  const secrets = isLifted(find.path) ? { paths: [], evidence: NOTHING } : secretsAt(site, find);
  const paths = secrets.paths.filter((path) => !isLifted(path));
  return join([
    ...paths.map((path) => holeFoundAt(site, { path, kind: "secret", rule: "secret-name" })),
    secrets.evidence,
    { ...NOTHING, lifted: paths.includes(find.path) ? [] : [find.path] },
  ]);
}

/** `evidence` keeps in place what the answer rests on. */
function secretsAt(site: Site, find: Find): { paths: string[]; evidence: Found } {
  const { real, stats } = site.disk.trace(find.path);
  if (stats?.isDirectory() && find.flags & NAME.secretDirectory) return secretsInDirectory(site, find);
  const suspect = (find.flags & NAME.suspect) !== 0 && stats !== undefined;
  const secret = !stats?.isDirectory() && ((find.flags & NAME.secret) !== 0 || (suspect && holdsSecret(real)));
  return { paths: secret ? [find.path] : [], evidence: NOTHING };
}

/** The one rule for directories. `flags` are the name's, from the helper, which alone matches names. */
export function secretPartOf({ name, flags, isAtTop, isVirtualenv }: NamedDirectory): SecretPart {
  if (!(flags & NAME.secretDirectory)) return "nothing";
  if (name.toLowerCase() === ".env" && isVirtualenv()) return "all-but-virtualenv";
  // Deeper in a project, "secrets" is often a module's name.
  return name.toLowerCase() === "secrets" && !isAtTop ? "all-but-source" : "everything";
}

export function isSourceName({ source }: PolicyData, name: string): boolean {
  const lowerCase = name.toLowerCase();
  return source.code.endings.some((ending) => lowerCase.endsWith(ending));
}

/** For a file with a suspect name. What cannot be read whole may hold anything. */
export function holdsSecret(path: string): boolean {
  const text = readBounded(path, CONTENT_LIMIT)?.toString("latin1");
  return text === undefined || isSecretText(text);
}

export function isSecretText(text: string): boolean {
  // probe npmrc-token-found: without setting: "certain"
  return holdsCredential(text, { privateKey: "possible", setting: "certain", url: "certain" });
}

function withIdleRead({ settings, disk }: Site, { path }: Find, found: Found): Found {
  const idle = found.holes.length > 0 && settings.read.some((entry) => disk.trace(entry).real === path);
  const message = `read entry ${path} has a secret's name. If it is none, list it under notSecret.`;
  return idle ? join([found, warning("NO_EFFECT", message)]) : found;
}

function unsurveyed({ trees }: Site, { path }: Find): Found {
  // probe unsurveyed-closed: NOTHING
  const hole = holeAt(path, "secret", "unsurveyed");
  if (!isWithinAny(path, trees)) return hole;
  const remedy = "Make it readable, or less deep, if the run needs it.";
  return join([hole, warning("UNSURVEYED", `${path} could not be searched for secrets, so it is closed. ${remedy}`)]);
}

/** The first name of each listed start-up file: what the walk has to look out for. */
function startupNames({ startup }: PolicyData): string[] {
  const paths = pathsOf([...startup.tree, ...startup.instructions]);
  return [...new Set(paths.map((path) => path.split("/", 1)[0] as string))];
}
