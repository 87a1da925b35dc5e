import { isBelow, outermost } from "../base/paths.js";
import type { Grant } from "../contract/plan.js";
import type { Holes, KnownHole } from "./holes.js";
import type { Site } from "./site.js";

/**
 * Opens programs that are installed inside a closed directory of credentials, for reading. Like a run's own directory,
 * such a grant holds inside that hole, so it is made only where no other secret is at stake.
 */
export function installedGrants(site: Site, holes: Holes, paths: string[]): Grant[] {
  const open = paths.flatMap((path) => {
    const trace = site.trustedTrace(path);
    if (!trace) return [];
    const { real } = trace;
    const secrets = [...holes.allAround(real), ...holes.allBeneath(real)].filter(({ kind }) => kind === "secret");
    // A link below that directory could lead to the login.
    // probe agent-installed-link: true
    const hasNoLinkBelow = (hole: KnownHole): boolean => path.endsWith(real.slice(hole.path.length));
    const isItsDirectory = (hole: KnownHole): boolean =>
      hole.rule === "credential" && isBelow(real, hole.path) && hasNoLinkBelow(hole);
    return secrets.length > 0 && secrets.every(isItsDirectory) ? real : [];
  });
  return outermost(open).map((path) => ({ path, access: "read", rule: "toolchain", own: true }));
}
