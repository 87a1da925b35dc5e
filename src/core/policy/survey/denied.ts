import ignore from "ignore";
import { decodeName, isWithin } from "../../base/names.js";
import { pacer } from "../../base/pace.js";
import { childOf, isBelow, isWithinAny } from "../../base/paths.js";
import { readableEntries } from "../../fs/read.js";
import { wildcardPattern } from "../../base/wildcards.js";
import type { PathPattern, Restrictions } from "../../contract/run.js";
import { namesMeaning } from "../data.js";
import { holeFoundAt, join, NOTHING, warning, type Found } from "../found.js";
import type { Holes } from "../holes.js";
import type { Site } from "../site.js";

const WILDCARD = /[*?[\\]/;

/** Closes what an agent's own settings deny reading. `programs` are what the agent needs in order to start. */
export async function deniedByAgent(
  site: Site,
  holes: Holes,
  { denied, allowed }: Restrictions,
  programs: string[],
): Promise<Found> {
  const open = await pathsMatching(site, holes, allowed);
  const paths = await pathsMatching(site, holes, denied);
  return join(
    [...new Set(paths)].map((path) => {
      const { real } = site.disk.trace(path);
      const isWide = site.holdsTree(real) || isWithin(site.settings.homeRoot, real);
      return isWide ? closeWide(site, real, open, programs) : closeAllBut(site, path, open);
    }),
  );
}

function closeAllBut(site: Site, path: string, open: string[]): Found {
  const { real } = site.disk.trace(path);
  if (open.includes(path) || open.includes(real)) return NOTHING;
  if (!open.some((kept) => isBelow(kept, real)))
    return holeFoundAt(site, { path, kind: "secret", rule: "agent-setting" });
  // A link among the entries needs no hole: what it leads to is either closed by its own name, or not denied.
  const entries = site.disk.list(real).map((name) => childOf(real, name));
  const files = entries.filter((entry) => !site.disk.stat(entry)?.isSymbolicLink());
  return join(files.map((entry) => closeAllBut(site, entry, open)));
}

/** A rule such as `~/` takes in the project and the agent's own program, which have to stay open. */
function closeWide(site: Site, directory: string, open: string[], programs: string[]): Found {
  const { traits, homeRoot, read } = site.settings;
  const needed = [...site.trees, ...open, ...programs.map((path) => site.disk.trace(path).real)];
  const granted = [...(traits.readsHome ? [homeRoot] : []), ...read.map((path) => site.disk.trace(path).real)];
  const toClose = granted.filter((path) => isWithin(path, directory) && !isWithinAny(path, needed));
  const trees = site.trees.filter((tree) => isWithin(tree, directory) && !isWithinAny(tree, open));
  return join([
    ...toClose.map((path) => closeAllBut(site, path, needed)),
    ...trees.map((tree) =>
      warning(
        "AGENT_RULE_SKIPPED",
        `Your agent's settings deny reading ${directory}, but the run works in ${tree}, so that stays open. Deny the files in it by name.`,
      ),
    ),
  ]);
}

/** A path without wildcards counts even before it exists. */
async function pathsMatching(site: Site, holes: Holes, patterns: PathPattern[]): Promise<string[]> {
  const paths: string[] = [];
  const searches = new Map<string, string[][]>();
  for (const { base, pattern } of patterns) {
    const names = pattern.split("/").filter((name) => name !== "" && name !== ".");
    while (names.at(-1) === "**") names.pop();
    const firstWild = names.findIndex((name) => WILDCARD.test(name));
    const fixed = (firstWild < 0 ? names : names.slice(0, firstWild)).reduce(childOf, base);
    if (firstWild < 0) {
      paths.push(fixed);
      continue;
    }
    const { real } = site.disk.trace(fixed);
    searches.set(real, [...(searches.get(real) ?? []), names.slice(firstWild)]);
  }
  for (const [root, rests] of searches) {
    // probe agent-patterns-searched: []
    const found = await search(site, holes, root, rests);
    for (const path of found) paths.push(path);
  }
  return paths;
}

/**
 * Each of `rests` is the names of a pattern from its first wildcard on. Like the search for secrets, `**` enters no
 * dependency tree, and of the user's directories only those that the run could read.
 */
async function search(site: Site, holes: Holes, root: string, rests: string[][]): Promise<string[]> {
  const matcher = ignore({ allowRelativePaths: true }).add(rests.map((rest) => `/${rest.join("/")}`));
  // Most names fail this test, which is far quicker.
  const lastNames = wildcardPattern(rests.map((rest) => (rest.at(-1) ?? "").toLowerCase().replace(/[?[\\].*/s, "*")));
  const deepest = Math.max(...rests.filter((rest) => !rest.includes("**")).map((rest) => rest.length));
  const anyDepth = rests.some((rest) => rest.includes("**")) ? placesToSearch(site, root) : [];
  const skipped = new Set([...namesMeaning(site.data, "skipped"), ...namesMeaning(site.data, "shallow")]);
  const pause = pacer();
  const found: string[] = [];
  const pending = [{ directory: root, depth: 1 }];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    // The survey closes a directory that cannot be read.
    for (const entry of readableEntries(next.directory)) {
      const name = decodeName(entry.name);
      const path = childOf(next.directory, name);
      if (lastNames.test(name.toLowerCase()) && matcher.ignores(path.slice(childOf(root, "").length))) {
        found.push(path);
      } else if (entry.isDirectory()) {
        const isOnTheWay = anyDepth.some((place) => isWithin(place, path));
        const isInside = isWithinAny(path, anyDepth) && !skipped.has(name.toLowerCase()) && !holes.isClosed(path);
        if (next.depth < deepest || isOnTheWay || isInside) pending.push({ directory: path, depth: next.depth + 1 });
      }
    }
    await pause();
  }
  return found;
}

function placesToSearch({ settings, trees, roots, disk }: Site, root: string): string[] {
  const { homeRoot, traits, read } = settings;
  const places = [...trees, ...read.map((path) => disk.trace(path).real)];
  if (roots.checkout) places.push(roots.checkout.path);
  if (traits.readsHome) places.push(homeRoot);
  const isOfTheSystem = !isWithin(root, homeRoot) && !isWithin(homeRoot, root);
  return isOfTheSystem ? [root] : places;
}
