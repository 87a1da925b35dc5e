import { isWithin } from "../base/names.js";
import type { Grant } from "../contract/plan.js";
import { pathsOf } from "./data.js";
import { isBelow, isWithinAny, outermost } from "../base/paths.js";
import type { Warning } from "../contract/errors.js";
import type { Holes, KnownHole } from "./holes.js";
import { toolsInOpt } from "./opt.js";
import type { Readable } from "./plan-hooks.js";
import type { RuleName } from "./rules.js";
import type { Site } from "./site.js";
import { findToolchains, grantable, programPaths } from "./toolchains.js";

/** What one run needs besides its profile. */
export interface Needs {
  /** The command's file, if it was found. */
  command: string | undefined;
  searchPath: string[];
  read: string[];
}

export interface Granted {
  grants: Grant[];
  /** What the toolchains need in order to be found under another HOME. */
  variables: Record<string, string>;
  warnings: Warning[];
}

/** All that the run may use apart from its own directories. */
export function collectGrants(site: Site, holes: Holes, needs: Needs, forFeatures: Readable[]): Granted {
  const { traits, homeRoot, read } = site.settings;
  const system = outermost(systemPaths(site, "read"));
  const toolchains = traits.runsTools ? findToolchains(site, needs.searchPath, system) : { paths: [], variables: {} };
  const inOpt = traits.runsTools ? toolsInOpt(site, needs.searchPath, needs.command) : [];
  const programs = forFeatures.filter(({ rule }) => rule === "toolchain").map(({ path }) => path);
  const tools = outermost([
    ...toolchains.paths,
    ...inOpt.flatMap((path) => grantable(site, path) ?? []),
    ...(needs.command ? programPaths(site, needs.command, needs.searchPath) : []),
    ...[...needs.read, ...programs].flatMap((path) => site.trustedTrace(path)?.real ?? []),
  ]);
  const entries = read.map((path) => ({ path, fault: whyNotReadable(site, holes, path) }));
  const isUsers = (path: string): boolean => !isWithinAny(path, system) || isWithin(path, homeRoot);
  const grants: Grant[] = [
    ...site.trees.map((path) => grant(path, "write", site.workspaces.includes(path) ? "workspace" : "writable")),
    // A home in /usr is no more the system's than one in /home.
    ...system.map((path) => ({
      ...grant(path, "read", "system"),
      ...(isBelow(homeRoot, path) && { except: homeRoot }),
    })),
    ...systemPaths(site, "device").map((path) => grant(path, "device", "device")),
    ...systemPaths(site, "shared").map((path) => grant(path, "shared", "own-tmp")),
    ...homeGrants(site),
    ...entries.flatMap(({ path, fault }) => (fault ? [] : grant(site.disk.trace(path).real, "read", "read-setting"))),
    ...tools.filter(isUsers).map((path) => grant(path, "read", "toolchain")),
    ...[...namedByVariables(site, holes), ...forFeatures]
      .filter(({ path, rule }) => rule !== "toolchain" && isUsers(path))
      .map(({ path, rule }): Grant => ({
        path,
        // probe caches-read-only: "write"
        access: "read",
        rule,
      })),
  ];
  const warnings = entries.flatMap(({ path, fault }) =>
    fault ? { code: "NO_EFFECT", message: `read entry ${path} ${fault}` } : [],
  );
  return { grants, variables: toolchains.variables, warnings };
}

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

/** Why a `read` entry grants nothing, with the remedy. */
export function whyNotReadable(site: Site, holes: Holes, path: string): string | undefined {
  const { real, stats, links } = site.disk.trace(path);
  const hole = holes.around(real);
  const link = links.find((each) => site.mayBeLeftByRun(each.path));
  if (!stats) return "does not exist. Correct or remove it.";
  if (hole?.kind === "secret")
    return `is inside the closed area ${hole.path} (${hole.rule}), which no setting opens. Remove it.`;
  return (
    link &&
    `goes through the symlink ${link.path}, which a run could have made, so it grants nothing. Name the real path.`
  );
}

/** Whether the run could read this real path if it were in no hole. */
export function isGranted(grants: Grant[], path: string): boolean {
  return grants.some(
    ({ path: top, access, except }) =>
      (access === "read" || access === "write") && isWithin(path, top) && !(except && isWithin(path, except)),
  );
}

export function isReadable({ grants, holes }: { grants: Grant[]; holes: Holes }, path: string): boolean {
  return isGranted(grants, path) && !holes.isClosed(path);
}

/** A firm's certificate authority, and the terminal's description. */
function namedByVariables(site: Site, holes: Holes): Readable[] {
  const { hostEnv, homeRoot, traits } = site.settings;
  const names = site.data.access.pathVariables.flatMap((group) => group.names);
  const named = names.flatMap((name) => hostEnv[name]?.split(":") ?? []).filter((path) => path.startsWith("/"));
  const paths = [...named, ...(traits.runsTools ? [`${homeRoot}/.terminfo`] : [])];
  const open = paths.flatMap((path) => grantable(site, path) ?? []).filter((path) => !holes.isClosed(path));
  return outermost(open).map((path) => ({ path, rule: "tool-setting" }));
}

function homeGrants({ settings: { traits, homeRoot }, disk }: Site): Grant[] {
  if (!traits.readsHome || !disk.stat(homeRoot)) return [];
  // probe home-read-only: "write"
  const access = "read";
  return [grant(homeRoot, access, "home")];
}

function grant(path: string, access: Grant["access"], rule: RuleName): Grant {
  return { path, access, rule };
}

function systemPaths(site: Site, kind: "read" | "device" | "shared"): string[] {
  const groups = site.data.access[kind].filter(({ profiles }) => profiles.includes(site.settings.profile));
  return [...new Set(pathsOf(groups).flatMap((path) => site.trustedTrace(path)?.real ?? []))];
}
