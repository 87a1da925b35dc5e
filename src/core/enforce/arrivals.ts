import { childOf, isWithinAny, parentOf } from "../base/paths.js";
import type { Policy } from "../policy/policy.js";
import type { Withheld } from "./carve.js";

/** Each such directory costs a rule for every entry, and a collection of examples has hundreds of templates. */
const MOST_TEMPLATE_DIRECTORIES = 64;
/** Stands for any file that is not there yet. */
const ARRIVAL = ".runcage-arrival";

/**
 * What gets no Landlock rule though it is no hole, because the user may put a secret there during the run: each file that
 * is judged at every open, and whatever is new at the top of a workspace or beside a dotenv template.
 */
export function keptFromFloor({ site, judged, templates }: Policy): Withheld[] {
  const inTrees = (paths: string[]): string[] => paths.filter((path) => isWithinAny(path, site.trees));
  // probe top-carved-for-arrivals: []
  const top = site.workspaces;
  // probe template-carved-for-arrivals: []
  const besideTemplates = [...new Set(inTrees(templates).map(parentOf))].sort(shallowFirst);
  const directories = [...top, ...besideTemplates.slice(0, MOST_TEMPLATE_DIRECTORIES)];
  // probe judged-file-has-no-rule: []
  const files = inTrees(judged);
  return [...files, ...directories.map((path) => childOf(path, ARRIVAL))].map((path) => ({ path, kind: "secret" }));
}

function shallowFirst(one: string, other: string): number {
  return one.split("/").length - other.split("/").length || (one < other ? -1 : 1);
}
