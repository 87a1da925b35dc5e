import { isWithin } from "../base/names.js";
import type { Identity, PathRule, Plan } from "../contract/plan.js";
import { isBelow, outermost } from "../base/paths.js";
import type { Survey } from "../policy/survey-state.js";

/** What the broker gets beyond the command's own rules. */
export interface BrokerNeeds {
  rules: { path: string; kind: "tree" | "shared" | "broker"; access: PathRule["access"]; identity: Identity }[];
  /** The holes that were there at the survey, whose inodes the broker then knows under any name. */
  existing: Set<string>;
  /** For each tree, the places where its spare inodes may be kept, best first. */
  pools: { tree: string; site: string }[];
  /** Paths that start so are the system's and have no holes, so the broker need not look at them. */
  plainPrefixes: string[];
}

const SPARES = "runcage-spares";
const PLAIN_DIRECTORIES = ["/usr", "/lib", "/lib64", "/bin", "/etc", "/sys"];

/** Where spares lie if `stateDir` is on another mount. A tree is a checkout, or the git directory of a linked worktree. */
export function spareSitesInGit({ trees, disk }: Survey): string[] {
  const directories = trees.map((tree) =>
    disk.stat(`${tree}/HEAD`) && disk.stat(`${tree}/objects`) ? tree : `${tree}/.git`,
  );
  return directories.filter((path) => disk.stat(path)?.isDirectory()).map((path) => `${path}/${SPARES}`);
}

export function brokerNeeds(survey: Survey, plan: Plan): BrokerNeeds {
  const { disk, trees, stateDir } = survey;
  const hasRule = (path: string, ...access: string[]): boolean =>
    plan.rules.some((rule) => rule.path === path && access.includes(rule.access));
  const carved = outermost(trees).filter((tree) => !hasRule(tree, "write"));
  const shared = plan.grants.filter(({ access }) => access === "shared").map(({ path }) => path);
  const rule = (kind: BrokerNeeds["rules"][number]["kind"], access: PathRule["access"]) => (path: string) => {
    const identity = disk.identity(path);
    return identity ? [{ path, kind, access, identity }] : [];
  };
  // A new program is readable, and so can be run, wherever its tree has a rule of its own for reading.
  const unreadable = carved.filter((tree) => !hasRule(tree, "read"));
  const tmp = shared.filter((path) => !isWithin(path, "/dev") && !isWithin(path, "/run"));
  const sites = [`${stateDir}/spares`, ...spareSitesInGit(survey)];
  return {
    rules: [
      ...carved.flatMap(rule("tree", "write")),
      ...shared.flatMap(rule("shared", "write")),
      ...rule("broker", "read")("/proc"),
      ...rule("broker", "device")("/dev/pts"),
    ],
    existing: new Set(plan.holes.map(({ path }) => path).filter((path) => disk.stat(path))),
    pools: [
      ...unreadable.flatMap((tree) => sites.map((site) => ({ tree, site }))),
      ...tmp.flatMap((tree) => [`${stateDir}/spares`, `${survey.tmpRoot}/spares`].map((site) => ({ tree, site }))),
    ],
    plainPrefixes: PLAIN_DIRECTORIES.filter((directory) => {
      const { real } = disk.trace(directory);
      const whole = plan.rules.some(({ path, access }) => access === "read" && isWithin(real, path));
      return whole && !trees.some((tree) => isBelow(tree, real));
    }).map((directory) => `${directory}/`),
  };
}
