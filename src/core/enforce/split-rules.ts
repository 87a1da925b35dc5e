import { isBelow, outermost } from "../base/paths.js";
import type { PathRule, Plan } from "../contract/plan.js";
import type { Policy } from "../policy/policy.js";

/** A plan's rules, split between the command and the broker. */
export interface SplitRules {
  command: PathRule[];
  /** The directories that the broker lists for the command, with all that is beneath but `unlisted`. */
  listed: PathRule[];
  unlisted: string[];
  /** The broker opens the files in /proc for the command. */
  servesProc: boolean;
}

const PROC = "/proc";

/**
 * Two kinds of rule would give more than is meant, and Landlock has no finer ones. Reading /proc takes in the command
 * lines of all programs, and listing a directory takes in the names in any state directory beneath it. Where there is
 * a broker, it does that work. Without one the listing is lost, and /proc stays whole, since few runtimes start without it.
 */
export function splitRules({ rules }: Plan, { holes, site }: Policy, hasBroker: boolean): SplitRules {
  const ofAnyCage = holes.all.filter(({ search }) => search?.unwalked).map(({ path }) => path);
  const unlisted = outermost([site.stateDir, site.workspaceRoot, ...ofAnyCage]);
  // probe state-not-listed: false
  const listsState = ({ path, access }: PathRule): boolean =>
    access === "list" && unlisted.some((place) => isBelow(place, path));
  // probe proc-rule-withheld: false
  const servesProc = hasBroker && rules.some(({ path }) => path === PROC);
  const command = rules
    .filter((rule) => !listsState(rule))
    .map((rule): PathRule => (servesProc && rule.path === PROC ? { ...rule, access: "list" } : rule))
    // A hole in /proc gives each entry beside it a rule.
    .filter(({ path }) => !servesProc || !isBelow(path, PROC));
  return { command, listed: rules.filter(listsState), unlisted, servesProc };
}
