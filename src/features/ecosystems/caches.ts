import { createHash } from "node:crypto";
import { childOf, expandHome, isWithinAny, nameOf, parentOf } from "../../core/base/paths.js";
import { readRegular } from "../../core/fs/read.js";
import type { Find } from "../../core/helper/walk.js";
import type { Holes } from "../../core/policy/holes.js";
import type { Site } from "../../core/policy/site.js";
import { findCommand, grantable } from "../../core/policy/toolchains.js";
import { secretSpans } from "../../core/secrets/content.js";
import { matchesOf } from "./patterns.js";
import type { Ecosystem, Ecosystems } from "./schema.js";

const LARGEST_JUDGED = 4 << 20;
const DIGEST = "@DIGEST@";

/** An ecosystem, with where the user keeps its downloads. */
export interface Located {
  name: string;
  data: Ecosystem;
  /** Where they are or would be. */
  place: string | undefined;
  /** The real path of `place`, if something in it is readable. */
  cache: string | undefined;
  readable: string[];
  /** The `judged` file for whose credential the cache stays closed. */
  withSecret: string | undefined;
}

export interface InUse extends Located {
  /** The directories in the writable trees whose files may be hard links into the user's store. */
  sharing: string[];
}

/** Finds what the user has downloaded. It costs a few looks, however large a cache is. */
export function locateCaches(site: Site, holes: Holes, ecosystems: Ecosystems): Located[] {
  return Object.entries(ecosystems).map(([name, given]) => {
    const { places = [], judged = [], onlyWith } = given;
    const [place] = places.flatMap((candidate) => expand(site, candidate) ?? []);
    const isWanted = !onlyWith || site.trees.some((tree) => site.disk.stat(childOf(tree, onlyWith)));
    const data = isWanted ? forWorkspace(site, given) : given;
    const { read } = data;
    const real = place && read && isWanted ? grantable(site, place) : undefined;
    const withSecret = real && judged.flatMap((pattern) => pathsIn(real, pattern)).find(holdsSecret);
    // probe cache-with-login-closed: real ? (read ?? []).flatMap((pattern) => pathsIn(real, pattern)) : []
    const paths = real && !withSecret ? (read ?? []).flatMap((pattern) => pathsIn(real, pattern)) : [];
    const readable = paths.flatMap((path) => grantable(site, path) ?? []).filter((path) => !holes.isClosed(path));
    return { name, data, place, cache: readable.length > 0 ? real : undefined, readable, withSecret };
  });
}

/** Poetry names a project's virtualenv by this digest of its path, so a run has no say in which one it gets. */
function forWorkspace({ roots }: Site, data: Ecosystem): Ecosystem {
  if (!roots.workspace || !data.read?.some((pattern) => pattern.includes(DIGEST))) return data;
  const digest = createHash("sha256").update(roots.workspace).digest("base64url").slice(0, 8);
  return JSON.parse(JSON.stringify(data).replaceAll(DIGEST, digest)) as Ecosystem;
}

function holdsSecret(path: string): boolean {
  const { bytes, problem } = readRegular({ path, links: "follow" }, { maxBytes: LARGEST_JUDGED });
  return bytes ? secretSpans(bytes, path).length > 0 : problem !== "missing";
}

/** Those whose `when` holds, by what the walk found. */
export function ecosystemsInUse(site: Site, located: Located[], finds: Find[], searchPath: string[]): InUse[] {
  const names = new Set(ecosystemNames(located.map(({ data }) => data)));
  const paths = finds
    .map(({ path }) => path)
    .filter((path) => names.has(nameOf(path)) && isWithinAny(path, site.trees));
  const isNamed = ({ when }: Ecosystem): boolean => paths.some((path) => when?.names?.includes(nameOf(path)));
  const isOnPath = ({ when }: Ecosystem): boolean =>
    (when?.commands ?? []).some((command) => findCommand(site, command, searchPath, "/"));
  return located.flatMap((each): InUse | [] => {
    const { data } = each;
    const sharing = packageTrees(site, data, paths, isNamed(data));
    const isUsed = sharing.length > 0 || !data.when || isNamed(data) || isOnPath(data);
    return isUsed ? { ...each, sharing } : [];
  });
}

/** A tree is known by its marker. Where the tool leaves none, it is known by its name, in a project that uses the tool. */
function packageTrees(site: Site, { unshare }: Ecosystem, paths: string[], usesTool: boolean): string[] {
  if (!unshare) return [];
  const { directory, marker } = unshare;
  const named = paths.filter((path) => nameOf(path) === directory);
  if (!marker) return usesTool ? named : [];
  // The walk does not enter a directory of the usual name. In one of any other name, it finds the marker itself.
  const others = paths.filter((path) => nameOf(path) === marker).map(parentOf);
  const marked = named.filter((path) => site.disk.stat(`${path}/${marker}`));
  return [...marked, ...others.filter((path) => !site.trees.includes(path))];
}

/** The names that the walk has to report. */
export function ecosystemNames(ecosystems: Ecosystem[]): string[] {
  const names = ecosystems.flatMap(({ when, unshare }) => [
    ...(when?.names ?? []),
    unshare?.directory,
    unshare?.marker,
  ]);
  return [...new Set(names.filter((name) => name !== undefined))];
}

/** Undefined if the place starts with a variable that names no directory. */
export function expand({ settings }: Site, candidate: string): string | undefined {
  const [, variable, rest = ""] = /^\$(\w+)(.*)$/.exec(candidate) ?? [];
  if (!variable) return expandHome(candidate, settings.homeRoot);
  // GOPATH is a list, whose first entry has the cache.
  const [value = ""] = (settings.hostEnv[variable] ?? "").split(":");
  return value.startsWith("/") ? value.replace(/(?<=.)\/+$/, "") + rest : undefined;
}

function pathsIn(root: string, pattern: string): string[] {
  const names = pattern.includes("*") ? matchesOf(root, pattern).map(({ path }) => path) : [pattern];
  return names.map((name) => childOf(root, name));
}
