import { isWithinAny, outermost, parentOf } from "../../base/paths.js";
import type { Grant, Identity } from "../../contract/plan.js";
import type { Session } from "../../helper/session.js";
import type { Find, WalkRoot } from "../../helper/walk.js";
import { holeAt, holeFoundAt, join, NOTHING, type Found } from "../found.js";
import type { Holes, KnownHole } from "../holes.js";
import { isSearched } from "../rules.js";
import type { Site } from "../site.js";

type HoleRoot = WalkRoot & { hole: KnownHole };
/** A file in a hole that has more names than one. */
type LinkedFile = { identity: Identity; hole: KnownHole };

/** Enough for `firefox/PROFILE/logins.json`. */
const LARGE_LEVELS = 3;
/** A walk with a bound on its depth skips dependency trees. That suits protected directories, so they get a generous one. */
const PROTECTED_LEVELS = 64;
const ROUND_LIMIT = 8;
const SETTINGS_FILE = /\.(json|toml)$/;

/** A file can be reached by more than one name. So the targets of links inside holes become holes, as do other hard links. */
export async function otherNames(site: Site, session: Session, holes: Holes, grants: Grant[]): Promise<Found> {
  const targets: Found[] = [];
  const seen = new Set<string>();
  const unsearched = (candidates: KnownHole[]): KnownHole[] => {
    const fresh: KnownHole[] = [];
    for (const hole of candidates) {
      const key = `${hole.kind} ${hole.path}`;
      if (hole.search === undefined || holes.isClosed(parentOf(hole.path)) || seen.has(key)) continue;
      seen.add(key);
      fresh.push(hole);
    }
    return fresh;
  };
  let linked: LinkedFile[] = [];
  let latest = holes.all;
  for (let round = 0; round < ROUND_LIMIT && latest.length > 0; round++) {
    const roots = unsearched(latest).flatMap((hole) => rootIn(site, hole));
    const finds = await session.walk(roots, { avoid: site.runAreas });
    const found = join(finds.map((find) => linkTarget(site, find)));
    linked = linked.concat(
      latest.flatMap((hole) => linkedFile(site, hole)),
      finds.flatMap(linkedFind),
    );
    targets.push(found);
    latest = found.holes;
  }
  const searched = grants.filter(({ path, rule }) => isSearched(rule) && !holes.isClosed(path)).map(({ path }) => path);
  return join([...targets, await hardLinks(site, session, linked, searched)]);
}

function rootIn(site: Site, hole: KnownHole): HoleRoot | [] {
  const { path, kind, search } = hole;
  // Protected directories outside, such as a package store, share their files with projects on purpose.
  const matters = kind === "secret" || isWithinAny(path, site.lastingTrees);
  if (!matters || search?.unwalked || !site.disk.stat(path)?.isDirectory()) return [];
  const fullDepth = kind === "secret" ? 0 : PROTECTED_LEVELS;
  return { path, mode: "links", levels: search?.large ? LARGE_LEVELS : fullDepth, hole };
}

function linkTarget(site: Site, find: Find<HoleRoot>): Found {
  const { kind, rule, source, search } = find.root.hole;
  // probe links-inside-secrets-followed: false
  const followed = find.type === "link" && (!search?.large || isTopLevelFile(site, find));
  return followed ? holeFoundAt(site, { path: find.path, kind, rule, source }) : NOTHING;
}

// Deeper in an agent's state or a browser's profile, links lead to programs and projects, not to logins.
function isTopLevelFile({ disk }: Site, { path, root }: Find): boolean {
  const { stats } = disk.trace(path);
  if (parentOf(path) !== root.path) return false;
  // An agent's settings say where its key is sent, so no run may write them, whatever their mode, or make them.
  if (SETTINGS_FILE.test(path)) return !stats || stats.isFile();
  return stats?.isFile() === true && !(stats.mode & 0o111);
}

function linkedFile({ disk }: Site, hole: KnownHole): LinkedFile | [] {
  const stats = hole.search && disk.stat(hole.path);
  return stats?.isFile() && stats.nlink > 1 ? { identity: disk.identity(hole.path) ?? "", hole } : [];
}

function linkedFind({ type, path, identity, root }: Find<HoleRoot>): LinkedFile | [] {
  return type === "file" ? { identity, hole: { ...root.hole, path } } : [];
}

/** The kept HOME and the checkout are searched as well: a run can link a file there before the user makes it a secret. */
async function hardLinks(site: Site, session: Session, linked: LinkedFile[], readable: string[]): Promise<Found> {
  // probe hard-links-closed: true
  if (linked.length === 0) return NOTHING;
  const { disk, keptDirectories } = site;
  const byIdentity = new Map<Identity, KnownHole[]>();
  for (const { identity, hole } of linked) byIdentity.set(identity, [...(byIdentity.get(identity) ?? []), hole]);
  const places = linked.some(({ hole }) => hole.kind === "secret") ? readable : site.trees;
  // probe kept-home-searched: without ...keptDirectories
  const directories = [...outermost(places), ...keptDirectories];
  const finds = await session.walk(
    directories.map((path): WalkRoot => ({ path, mode: "twins" })),
    { avoid: site.runAreas, twins: linked.map(({ hole }) => hole.path) },
  );
  const files = places.filter((path) => disk.stat(path)?.isFile());
  const names = [...finds, ...files.map((path) => ({ path, identity: disk.identity(path) ?? "" }))];
  return join([
    ...names.flatMap(({ path, identity }) => holesOfOtherName(path, byIdentity.get(identity) ?? [])),
    ...finds.filter(({ type }) => type === "blind").map(({ path }) => holeAt(path, "secret", "unsurveyed")),
  ]);
}

// A file with a thousand names must not give a million holes.
function holesOfOtherName(path: string, holes: KnownHole[]): Found[] {
  const strictestFirst = [
    ...holes.filter(isSecret).slice(0, 4),
    ...holes.filter((hole) => !isSecret(hole)).slice(0, 4),
  ];
  return strictestFirst.map(({ kind, rule, source }) => holeAt(path, kind, rule, source));
}

function isSecret({ kind }: KnownHole): boolean {
  return kind === "secret";
}
