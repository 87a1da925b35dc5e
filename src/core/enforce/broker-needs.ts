import { isWithin } from "../base/names.js";
import { isBelow, isWithinAny, outermost } from "../base/paths.js";
import type { Hole, Identity, PathRule, Plan } from "../contract/plan.js";
import { spareSitesInGit } from "../policy/git/spare-sites.js";
import type { Site } from "../policy/site.js";
import { statePath } from "../state/kind.js";
import { SPARES } from "../state/kinds.js";

/** What the broker gets beyond the command's own rules. */
export interface BrokerNeeds {
  rules: { path: string; kind: "tree" | "shared" | "broker"; access: PathRule["access"]; identity: Identity }[];
  /** The broker knows the inodes of those that exist under any name. */
  holes: (Hole & { inTree: boolean; exists: boolean })[];
  /** For each tree, the places where its spare inodes may be kept, best first. */
  pools: { tree: string; site: string }[];
  /** Paths that start so are the system's and have no holes, so the broker need not look at them. */
  plainPrefixes: string[];
  /** The user's trees, where a secret may arrive during the run. */
  watched: string[];
}

const PLAIN_DIRECTORIES = ["/usr", "/lib", "/lib64", "/bin", "/etc", "/sys"];

export function brokerNeeds(site: Site, plan: Plan): BrokerNeeds {
  const { disk, trees, stateDir } = site;
  const hasRule = (path: string, access: PathRule["access"]): boolean =>
    plan.rules.some((rule) => rule.path === path && rule.access === access);
  const served = servedDirectories(site, plan);
  // probe read-only-run-not-served: true
  const isWritable = (tree: string): boolean =>
    plan.grants.some(({ path, access }) => path === tree && access === "write");
  const carved = [
    ...outermost(trees).filter((tree) => !hasRule(tree, "write")),
    ...served,
    ...carvedReadEntries(site, plan),
  ];
  const shared = plan.grants.filter(({ access }) => access === "shared").map(({ path }) => path);
  const ruleAt = (kind: BrokerNeeds["rules"][number]["kind"], access: PathRule["access"]) => (path: string) => {
    const identity = disk.identity(path);
    return identity ? [{ path, kind, access, identity }] : [];
  };
  // A new program is readable, and so can be run, wherever its tree has a rule of its own for reading.
  const unreadable = carved.filter((tree) => isWritable(tree) && !hasRule(tree, "read"));
  const tmp = shared.filter((path) => !isWithin(path, "/dev") && !isWithin(path, "/run"));
  const sites = [statePath(stateDir, SPARES), ...spareSitesInGit(site)];
  return {
    rules: [
      ...carved.flatMap((tree) => ruleAt("tree", isWritable(tree) ? "write" : "read")(tree)),
      ...shared.flatMap(ruleAt("shared", "write")),
      ...ruleAt("broker", "read")("/proc"),
      ...ruleAt("broker", "device")("/dev/pts"),
    ],
    holes: plan.holes
      .filter(({ path }) => !served.some((directory) => isBelow(directory, path)))
      .map((hole) => ({ ...hole, inTree: isWithinAny(hole.path, carved), exists: disk.stat(hole.path) !== undefined })),
    pools: [
      ...unreadable.flatMap((tree) => sites.map((place) => ({ tree, site: place }))),
      ...tmp.flatMap((tree) =>
        [statePath(stateDir, SPARES), `${site.tmpRoot}/spares`].map((place) => ({ tree, site: place })),
      ),
    ],
    watched: [...trees, ...plan.grants.filter(({ rule }) => rule === "read-setting").map(({ path }) => path)],
    plainPrefixes: PLAIN_DIRECTORIES.filter((directory) => {
      const { real } = disk.trace(directory);
      const whole = plan.rules.some(({ path, access }) => access === "read" && isWithin(real, path));
      return whole && !trees.some((tree) => isBelow(tree, real));
    }).map((directory) => `${directory}/`),
  };
}

/**
 * A kept HOME or a checkout with a hole in it is carved like any tree. To serve it, the broker must not know of the holes above it.
 * Outside the writable trees that is safe, since it opens nothing there anyway.
 */
function servedDirectories({ keptDirectories, trees }: Site, { holes }: Plan): string[] {
  return keptDirectories.filter((kept) => !isWithinAny(kept, trees) && holes.some(({ path }) => isBelow(path, kept)));
}

/**
 * Beside a secret each file has a rule of its own, which a file that takes its place lacks. So the broker serves a `read`
 * entry with a secret in it, as it does a workspace. It does not serve one around a home or the runs' own places, where
 * more than names and contents are at stake.
 */
function carvedReadEntries(site: Site, { grants, rules }: Plan): string[] {
  const entries = grants.filter(({ rule }) => rule === "read-setting").map(({ path }) => path);
  const shared = grants.filter(({ access }) => access === "shared").map(({ path }) => path);
  const apart = [site.settings.homeRoot, ...site.runAreas, ...site.keptDirectories, ...shared];
  const isCarved = (entry: string): boolean => rules.some(({ path, access }) => path === entry && access === "list");
  // probe read-entry-apart-from-state: false
  const holdsMore = (entry: string): boolean => apart.some((place) => isWithin(place, entry));
  return outermost(entries.filter((entry) => isCarved(entry) && !isWithinAny(entry, site.trees) && !holdsMore(entry)));
}
