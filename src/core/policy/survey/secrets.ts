import { isWithin } from "../../base/names.js";
import { mapPaced } from "../../base/pace.js";
import { childOf, isWithinAny, nameOf, parentOf } from "../../base/paths.js";
import { NAME, type Find } from "../../helper/walk.js";
import { namesMeaning } from "../data.js";
import { holeAt, holeFoundAt, join, NOTHING, pinCheckout, protectFound, warning, type Found } from "../found.js";
import { ignoreFileNaming } from "../git/ignored.js";
import { trackedAmong } from "../git/tracked.js";
import { liftedMissing, type Lifter } from "../not-secret.js";
import { holdsSecret, isSourceName, secretPartOf } from "../secret-names.js";
import type { Site } from "../site.js";
import type { Finds } from "./search.js";

const ANY_SECRET_NAME = NAME.secret | NAME.secretDirectory | NAME.suspect;
/** A larger directory called `secrets` is closed whole. */
const ENTRY_LIMIT = 5000;

/** The paths that are secret. `evidence` keeps in place what that answer rests on. */
interface Secrets {
  paths: string[];
  evidence: Found;
}

/** The secrets among what the walk found, and the directories that it could not search. */
export async function secretsByName(site: Site, finds: Finds, lifts: Lifter): Promise<Found> {
  const judge = async (find: Find): Promise<Found> =>
    find.type === "blind" ? unsurveyed(site, find) : judgeName(site, find, lifts);
  const single = await Promise.all(finds.single.map(async (find) => withIdleRead(site, find, await judge(find))));
  const named = await Promise.all(await mapPaced(finds.named, judge));
  return join([
    ...single,
    ...named,
    ...finds.private.map(({ path, type }) => holeAt(path, "secret", type === "blind" ? "unsurveyed" : "system-secret")),
    { ...NOTHING, lifted: liftedMissing(site) },
  ]);
}

/** The files such as `.npmrc`, which are secret only once the user has put a token there. Some already are. */
export function suspectFiles({ trees }: Site, finds: Finds, lifts: Lifter): string[] {
  const files = finds.named.filter(({ type, flags }) => type === "file" && flags & NAME.suspect);
  return files.map(({ path }) => path).filter((path) => !lifts(path, trees));
}

async function judgeName(site: Site, find: Find, lifts: Lifter): Promise<Found> {
  if (!(find.flags & ANY_SECRET_NAME)) return NOTHING;
  const roots = [find.root.path, ...site.trees.filter((tree) => isWithin(find.path, tree))];
  const isLifted = (path: string): boolean => lifts(path, roots);
  const secrets = isLifted(find.path) ? { paths: [], evidence: NOTHING } : await secretsAt(site, find);
  const paths = secrets.paths.filter((path) => !isLifted(path));
  return join([
    ...paths.map((path) => holeFoundAt(site, { path, kind: "secret", rule: "secret-name" })),
    secrets.evidence,
    { ...NOTHING, lifted: paths.includes(find.path) ? [] : [find.path] },
  ]);
}

async function secretsAt(site: Site, find: Find): Promise<Secrets> {
  const { real, stats } = site.disk.trace(find.path);
  if (isToolchainsOwn(site, find)) return { paths: [], evidence: NOTHING };
  if (stats?.isDirectory() && find.flags & NAME.secretDirectory) return secretsInDirectory(site, find);
  const isSuspect = (find.flags & NAME.suspect) !== 0 && stats !== undefined;
  const secret = !stats?.isDirectory() && ((find.flags & NAME.secret) !== 0 || (isSuspect && holdsSecret(real)));
  return { paths: secret ? [find.path] : [], evidence: NOTHING };
}

/** Its content is still looked at, as any settings file's. */
// probe toolchains-own-file: false
function isToolchainsOwn({ data }: Site, { root, path, type }: Find): boolean {
  return root.mode === "toolchain-names" && type === "file" && data.source.toolchain.names.includes(nameOf(path));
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

/** What is secret of a directory with a secret's name. */
async function secretsInDirectory(site: Site, { path, flags, root }: Find): Promise<Secrets> {
  const { disk } = site;
  const parent = parentOf(path);
  const isVirtualenv = (): boolean => disk.trace(`${path}/pyvenv.cfg`).stats !== undefined;
  const part = secretPartOf({ name: nameOf(path), flags, isAtTop: parent === root.path, isVirtualenv });
  if (part === "everything") return { paths: [path], evidence: NOTHING };
  if (part === "all-but-virtualenv") return { paths: additionsToVirtualenv(site, path), evidence: NOTHING };
  if (disk.stat(`${parent}/.git`)) {
    // probe secrets-marker-pinned: NOTHING
    const evidence = pinCheckout(site, parent);
    return { paths: [path], evidence };
  }
  // A toolchain's own modules are often called so.
  if (part === "nothing" || root.mode === "toolchain-names") return { paths: [], evidence: NOTHING };
  return secretsBesideSource(site, path);
}

async function secretsBesideSource(site: Site, directory: string): Promise<Secrets> {
  const files = filesBeneath(site, directory);
  const data = files?.filter((file) => !isSourceName(site.data, nameOf(file)));
  if (!data || data.length === files?.length) {
    // probe secrets-marker-pinned: { paths: [], evidence: NOTHING }
    return { paths: [directory], evidence: NOTHING };
  }
  const checkout = checkoutAround(site, parentOf(directory));
  const ignoreFile = checkout && (await ignoreFileNaming(site, checkout, directory));
  if (ignoreFile) {
    // probe ignore-file-kept: NOTHING
    const evidence = protectFound(site, ignoreFile, "ignores-secrets");
    return { paths: [directory], evidence };
  }
  const tracked = checkout ? trackedAmong(site, checkout, data) : [];
  // A run can add a source file, so one does not open the rest.
  // probe source-opens-no-data: []
  const untracked = data.filter((file) => !tracked.includes(file));
  return { paths: untracked, evidence: NOTHING };
}

// A run can add the file that marks a virtualenv, so that opens only what a virtualenv has.
// probe virtualenv-opens-no-more: []
function additionsToVirtualenv({ disk, data }: Site, path: string): string[] {
  return disk
    .list(disk.trace(path).real)
    .filter((name) => !data.source.virtualenv.names.includes(name))
    .map((name) => childOf(path, name));
}

/** Undefined if they are too many. */
function filesBeneath({ disk, data }: Site, directory: string): string[] | undefined {
  const skipped = [...namesMeaning(data, "skipped"), ".git"];
  const inside = (path: string): string[] =>
    disk.list(disk.trace(path).real).flatMap((name) => (skipped.includes(name) ? [] : childOf(path, name)));
  const entries = inside(directory);
  const files: string[] = [];
  for (const path of entries) {
    if (entries.length > ENTRY_LIMIT) return undefined;
    const { stats, links } = disk.trace(path);
    if (stats?.isDirectory() && !links.at(-1)?.final) entries.push(...inside(path).slice(0, ENTRY_LIMIT));
    else files.push(path);
  }
  return files;
}

function checkoutAround(site: Site, directory: string): string | undefined {
  if (isWithin(site.settings.homeRoot, directory)) return undefined;
  return site.disk.stat(`${directory}/.git`) ? directory : checkoutAround(site, parentOf(directory));
}
