import { isWithin } from "../base/names.js";
import type { Grant, Hole, Identity, PathRule } from "../contract/plan.js";
import type { ListedEntry } from "../helper/walk.js";
import { childOf, parentOf } from "../base/paths.js";

/** The disk as the planner needs it: each grant's root, and the entries of the directories on the way to a hole. */
export interface Layout {
  roots: Map<string, { identity: Identity; directory: boolean }>;
  listings: Map<string, ListedEntry[]>;
}

/** A path that gets no rule: for a protected one, none for writing. */
export type Withheld = Pick<Hole, "path" | "kind">;

/** Paths to withhold, and every directory above one. */
interface Cut {
  withheld: Set<string>;
  ancestors: Set<string>;
}

/** One access to one grant, less what its cut withholds. */
interface Pass {
  path: string;
  access: PathRule["access"];
  cut: Cut;
}

/**
 * Turns grants and holes into Landlock rules. Landlock only allows, so a directory on the way to a hole gets no rule but
 * listing, and each of its other entries gets its own. Reading is carved around secrets, writing around every hole.
 */
export function carve(grants: Grant[], holes: Withheld[], { roots, listings }: Layout): PathRule[] {
  const rules = new Map<string, PathRule>();
  const add = (rule: PathRule): void => {
    const key = rule.access === "list" ? `list ${rule.path}` : rule.path;
    const known = rules.get(key);
    const access = known?.access === "write" ? "write" : rule.access;
    rules.set(key, known ? { ...rule, access, root: rule.root || known.root } : rule);
  };
  const descend = (rule: PathRule, directory: boolean, cut: Cut): void => {
    if (cut.withheld.has(rule.path)) return;
    if (!directory || !cut.ancestors.has(rule.path)) return add(rule);
    if (rule.root) add({ ...rule, access: "list" });
    for (const { name, identity, links, directory: isDirectory } of listings.get(rule.path) ?? []) {
      // A rule for a file holds under all of its names, wherever they lie. So the broker serves writes to such a file.
      const hasOtherNames = !isDirectory && links > 1;
      // probe linked-file-gets-no-rule: false
      if (hasOtherNames && rule.access === "write") continue;
      descend({ path: childOf(rule.path, name), access: rule.access, identity, root: false }, isDirectory, cut);
    }
  };
  for (const { path, access, cut } of passes(grants, holes)) {
    const root = roots.get(path);
    if (root) descend({ path, access, identity: root.identity, root: true }, root.directory, cut);
  }
  return [...rules.values()];
}

/** The directories whose entries `carve` needs. Some may not exist. */
export function directoriesToList(grants: Grant[], holes: Withheld[]): string[] {
  const directories = new Set<string>();
  for (const { path, cut } of passes(grants, holes)) {
    if (!cut.ancestors.has(path)) continue;
    for (const ancestor of cut.ancestors) if (isWithin(ancestor, path)) directories.add(ancestor);
  }
  return [...directories];
}

function passes(grants: Grant[], holes: Withheld[]): Pass[] {
  const secrets = secretsAmong(holes);
  // probe reading-carved: cutAround([])
  const reading = cutAround(secrets);
  // probe writing-carved: reading
  const writing = cutAround(holes.map(({ path }) => path));
  return grants.flatMap(({ path, access, own, except }): Pass[] => {
    if (access === "shared") return [{ path, access: "list", cut: cutAround([]) }];
    if (own) return ownPasses(path, access, holes);
    const readingCut = except ? cutAround([...secrets, except]) : reading;
    const all: Pass[] = [{ path, access: access === "write" ? "read" : access, cut: readingCut }];
    if (access === "write") all.push({ path, access, cut: writing });
    return all.filter(({ cut }) => !isWithheld(path, cut));
  });
}

// The run's own directories lie in a hole, so only the holes inside them count.
function ownPasses(path: string, access: PathRule["access"], holes: Withheld[]): Pass[] {
  // probe kept-home-carved: []
  const inside = holes.filter((hole) => isWithin(hole.path, path));
  const whole: Pass = { path, access, cut: cutAround(inside.map((hole) => hole.path)) };
  if (inside.length === 0) return [whole];
  return [{ path, access: "read", cut: cutAround(secretsAmong(inside)) }, whole];
}

function secretsAmong(holes: Withheld[]): string[] {
  return holes.filter(({ kind }) => kind === "secret").map(({ path }) => path);
}

function cutAround(paths: string[]): Cut {
  const ancestors = new Set<string>();
  for (const path of paths) {
    for (let above = parentOf(path); !ancestors.has(above); above = parentOf(above)) ancestors.add(above);
  }
  return { withheld: new Set(paths), ancestors };
}

function isWithheld(path: string, cut: Cut): boolean {
  return cut.withheld.has(path) || (path !== "/" && isWithheld(parentOf(path), cut));
}
