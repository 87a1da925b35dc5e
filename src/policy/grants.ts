import { isWithin } from "../base/names.js";
import type { Grant } from "../contract/plan.js";
import { pathsOf } from "./data.js";
import { isBelow, isWithinAny, outermost } from "../base/paths.js";
import type { Survey } from "./survey-state.js";
import { findToolchains, programPaths } from "./toolchains.js";

/** What one run needs besides its profile. */
export interface Needs {
  /** The command's file, if it was found. */
  command: string | undefined;
  searchPath: string[];
  read: string[];
}

/** All that the run may use apart from its own directories, and the variables that its toolchains need. */
export function collectGrants(survey: Survey, needs: Needs): { grants: Grant[]; variables: Record<string, string> } {
  const { profile, homeRoot, read } = survey.settings;
  const system = outermost(systemPaths(survey, "read"));
  const toolchains =
    profile === "text" ? { paths: [], variables: {} } : findToolchains(survey, needs.searchPath, system);
  const program = needs.command ? programPaths(survey, needs.command, needs.searchPath) : [];
  const tools = outermost([
    ...toolchains.paths,
    ...program,
    ...needs.read.flatMap((path) => survey.trustedTrace(path)?.real ?? []),
  ]);
  const grant =
    (access: Grant["access"], rule: string) =>
    (path: string): Grant => ({ path, access, rule });
  const grants: Grant[] = [
    ...survey.trees.map((path, index) =>
      grant("write", index === 0 && profile === "project" ? "workspace" : "writable")(path),
    ),
    // A home in /opt or /usr is no more the system's than one in /home.
    ...system.map((path) => ({
      ...grant("read", "system")(path),
      ...(isBelow(homeRoot, path) && { except: homeRoot }),
    })),
    ...systemPaths(survey, "device").map(grant("device", "device")),
    ...systemPaths(survey, "shared").map(grant("shared", "own-tmp")),
    ...(profile === "tools" && survey.disk.stat(homeRoot) ? [grant("read", "home")(homeRoot)] : []),
    ...read.flatMap((path) => readGrant(survey, path)),
    ...tools.filter((path) => !isWithinAny(path, system) || isWithin(path, homeRoot)).map(grant("read", "toolchain")),
  ];
  return { grants, variables: toolchains.variables };
}

/** Why a `read` entry grants nothing, with the remedy. */
export function whyNotReadable(survey: Survey, path: string): string | undefined {
  const { real, stats, links } = survey.disk.trace(path);
  const hole = survey.holes.around(real);
  const link = links.find((each) => survey.mayBeLeftByRun(each.path));
  if (!stats) return "does not exist. Correct or remove it.";
  if (hole?.kind === "secret")
    return `is inside the closed area ${hole.path} (${hole.rule}), which no setting opens. Remove it.`;
  return (
    link &&
    `goes through the symlink ${link.path}, which a run could have made, so it grants nothing. Name the real path.`
  );
}

function readGrant(survey: Survey, path: string): Grant[] {
  const fault = whyNotReadable(survey, path);
  if (fault) survey.warn("NO_EFFECT", `read entry ${path} ${fault}`);
  return fault ? [] : [{ path: survey.disk.trace(path).real, access: "read", rule: "read-setting" }];
}

function systemPaths(survey: Survey, kind: "read" | "device" | "shared"): string[] {
  const groups = survey.data.access[kind].filter(({ profiles }) => profiles.includes(survey.settings.profile));
  return [...new Set(pathsOf(groups).flatMap((path) => survey.trustedTrace(path)?.real ?? []))];
}
