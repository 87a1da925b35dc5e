import type { Warning } from "../contract/errors.js";
import { childOf } from "../base/paths.js";
import type { Hole } from "../contract/plan.js";
import type { Size } from "./data.js";
import type { Trace } from "./disk.js";
import type { KnownHole } from "./holes.js";
import { isStartupRule, type RuleName } from "./rules.js";
import type { Site } from "./site.js";
import { packageTreeAround } from "./package-trees.js";

/** What a source of the policy returns. Sources are joined in order, and where two name one path the first rule shows. */
export interface Found {
  holes: KnownHole[];
  warnings: Warning[];
  /** Paths with a secret's name that are none. */
  lifted: string[];
}

/** A directory stays where a hole lies in it, so a reserved name keeps one in place and leaves its content free. */
const PIN_NAME = ".runcage-pin";

export const NOTHING: Found = { holes: [], warnings: [], lifted: [] };

export function join(parts: Found[]): Found {
  const all: Found = { holes: [], warnings: [], lifted: [] };
  for (const { holes, warnings, lifted } of parts) {
    for (const hole of holes) all.holes.push(hole);
    for (const each of warnings) all.warnings.push(each);
    for (const path of lifted) all.lifted.push(path);
  }
  return all;
}

export function warning(code: string, message: string): Found {
  return { ...NOTHING, warnings: [{ code, message }] };
}

/** A hole at this very path, which is canonical. No link is followed. */
export function holeAt(path: string, kind: Hole["kind"], rule: RuleName, source: string = path): Found {
  return { ...NOTHING, holes: [{ path, kind, rule, source }] };
}

/** A secret that the user or the data names. */
export function close(site: Site, path: string, rule: RuleName, size: Size = {}): Found {
  return holesAlong(site, site.disk.trace(path), { path, kind: "secret", rule, source: path }, size);
}

/** A protected path that the user or the data names. */
export function protect(site: Site, path: string, rule: RuleName): Found {
  return holesAlong(site, site.disk.trace(path), { path, kind: "protected", rule, source: path }, {});
}

/** For a path that a run could have chosen. What it points to is no hole if that would shut a whole writable tree. */
export function holeFoundAt(site: Site, hole: Omit<KnownHole, "source"> & { source?: string }): Found {
  const known = { source: hole.path, ...hole };
  const trace = site.disk.trace(hole.path);
  const last = trace.links.at(-1);
  if (last && leadsIntoPackage(site, hole, trace)) return outsidePackages(site, holesAlong(site, trace, known, {}));
  if ((hole.kind === "secret" && !last) || !site.holdsTree(trace.real)) return holesAlong(site, trace, known, {});
  if (!last) return NOTHING;
  const link = holesAlong(site, { ...trace, real: last.path, stats: undefined }, { ...known, kind: "protected" }, {});
  if (hole.kind === "protected") return link;
  const cause = `${hole.path} is a link to ${trace.real}, which has to stay open, so nothing in it is closed`;
  return join([link, warning("SECRET_LINKED_TO_TREE", `${cause}. Remove the link before you put a secret there.`)]);
}

/** The same for a protected path. */
export function protectFound(site: Site, path: string, rule: RuleName): Found {
  return holeFoundAt(site, { path, kind: "protected", rule });
}

/** Keeps a `.git` in place whose loss would widen the next plan. */
export function pinCheckout({ disk }: Site, checkout: string): Found {
  const dotGit = `${checkout}/.git`;
  const path = disk.stat(dotGit)?.isDirectory() ? childOf(dotGit, PIN_NAME) : dotGit;
  return holeAt(path, "protected", "checkout-marker", dotGit);
}

/** Such a package must stay installable. The guard lists what a run changes there. git's config is obeyed too soon for that. */
function leadsIntoPackage(site: Site, { path, rule }: Omit<KnownHole, "source">, { real, links }: Trace): boolean {
  if (!isStartupRule(rule) || rule === "git-config" || packageTreeAround(site, path)) return false;
  return [real, ...links.map((link) => link.path)].some((each) => packageTreeAround(site, each));
}

function outsidePackages(site: Site, found: Found): Found {
  return { ...found, holes: found.holes.filter(({ path }) => !packageTreeAround(site, path)) };
}

/** A path's target, and all that decides where the path leads: each link, and each directory that it leaves by `..`. */
function holesAlong(site: Site, { real, stats, links, left }: Trace, hole: KnownHole, size: Size): Found {
  const holes: KnownHole[] = [];
  for (const link of links) holes.push({ ...hole, path: link.path, kind: link.final ? hole.kind : "protected" });
  // probe left-directory-pinned: []
  for (const directory of left) {
    if (site.isWritableByRuns(directory))
      holes.push({ ...hole, path: childOf(directory, PIN_NAME), kind: "protected" });
  }
  // A secret is often switched off with a link to /dev/null.
  // probe link-target-closed: links.length === 0
  if (!stats?.isCharacterDevice()) holes.push({ ...hole, path: real, search: stats && size });
  return { ...NOTHING, holes };
}
