import { isWithin } from "../base/names.js";
import type { Grant } from "../contract/plan.js";
import { pathsOf } from "./data.js";
import { isBelow, isWithinAny, outermost } from "../base/paths.js";
import type { Warning } from "../contract/errors.js";
import { locateCaches, type Located } from "../../features/ecosystems/caches.js";
import type { Holes } from "./holes.js";
import type { RuleName } from "./rules.js";
import type { Site } from "./site.js";
import { findToolchains, programPaths } from "./toolchains.js";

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
  caches: Located[];
  warnings: Warning[];
}

/** All that the run may use apart from its own directories. */
export function collectGrants(site: Site, holes: Holes, needs: Needs, namedByGit: string[] = []): Granted {
  const { traits, homeRoot, read } = site.settings;
  const system = outermost(systemPaths(site, "read"));
  const toolchains = traits.runsTools ? findToolchains(site, needs.searchPath, system) : { paths: [], variables: {} };
  const tools = outermost([
    ...toolchains.paths,
    ...(needs.command ? programPaths(site, needs.command, needs.searchPath) : []),
    ...needs.read.flatMap((path) => site.trustedTrace(path)?.real ?? []),
  ]);
  const entries = read.map((path) => ({ path, fault: whyNotReadable(site, holes, path) }));
  const caches = locateCaches(site, holes);
  const isUsers = (path: string): boolean => !isWithinAny(path, system) || isWithin(path, homeRoot);
  const grants: Grant[] = [
    ...site.trees.map((path) => grant(path, "write", path === site.roots.workspace ? "workspace" : "writable")),
    // A home in /opt or /usr is no more the system's than one in /home.
    ...system.map((path) => ({
      ...grant(path, "read", "system"),
      ...(isBelow(homeRoot, path) && { except: homeRoot }),
    })),
    ...systemPaths(site, "device").map((path) => grant(path, "device", "device")),
    ...systemPaths(site, "shared").map((path) => grant(path, "shared", "own-tmp")),
    ...(traits.readsHome && site.disk.stat(homeRoot) ? [grant(homeRoot, "read", "home")] : []),
    ...entries.flatMap(({ path, fault }) => (fault ? [] : grant(site.disk.trace(path).real, "read", "read-setting"))),
    ...outermost(namedByGit)
      .filter(isUsers)
      .map((path) => grant(path, "read", "git-setting")),
    ...tools.filter(isUsers).map((path) => grant(path, "read", "toolchain")),
    ...caches.flatMap(({ readable }) => readable.map((path) => grant(path, "read", "download-cache"))),
  ];
  const warnings = entries.flatMap(({ path, fault }) =>
    fault ? { code: "NO_EFFECT", message: `read entry ${path} ${fault}` } : [],
  );
  return { grants, variables: toolchains.variables, caches, warnings };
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

function grant(path: string, access: Grant["access"], rule: RuleName): Grant {
  return { path, access, rule };
}

function systemPaths(site: Site, kind: "read" | "device" | "shared"): string[] {
  const groups = site.data.access[kind].filter(({ profiles }) => profiles.includes(site.settings.profile));
  return [...new Set(pathsOf(groups).flatMap((path) => site.trustedTrace(path)?.real ?? []))];
}
