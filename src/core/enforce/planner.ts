import { resolve } from "node:path";
import type { Grant, Plan } from "../contract/plan.js";
import type { Session } from "../helper/session.js";
import type { Areas } from "../policy/survey/areas.js";
import { Disk } from "../policy/disk.js";
import { installedGrants } from "../policy/grants.js";
import type { Places } from "../policy/places.js";
import type { PlanHooks } from "../policy/plan-hooks.js";
import type { Policy } from "../policy/policy.js";
import { serviceWarnings } from "../policy/services.js";
import { surveyPolicy } from "../policy/survey/survey.js";
import type { RunSpec } from "../policy/spec.js";
import { findCommand } from "../policy/toolchains.js";
import { keptFromFloor } from "./arrivals.js";
import { siteGit } from "./caged-git.js";
import { carve, directoriesToList, type Layout } from "./carve.js";
import { restrictAreas, restrictGrants } from "./restrict.js";

export interface Planned {
  plan: Plan;
  policy: Policy;
  cwd: string;
  /** The command's file, if it was found. */
  commandPath: string | undefined;
}

/**
 * Finishes the survey, and turns its policy into Landlock's rules. `run`, `explain` and `plan` all come through here.
 * The run's own directories may be in the making meanwhile, until `made` resolves.
 */
export async function planRun(
  spec: RunSpec,
  areas: Areas,
  session: Session,
  { places, hooks, made }: { places: Places; hooks: PlanHooks[]; made?: Promise<void> },
): Promise<Planned> {
  const { site } = areas;
  const { searchPath, read, limits, network } = spec;
  const [command] = spec.argv;
  const cwd = resolve(places.cwd, spec.cwd);
  const commandPath = command === undefined ? undefined : findCommand(site, command, searchPath, cwd);
  const restrictions = await spec.restrictions?.({ workspace: places.directories.workspace, cwd });
  const restricted = restrictions ? await restrictAreas(areas, restrictions, spec, commandPath) : areas;
  const policy = await surveyPolicy(
    restricted,
    session,
    { command: commandPath, searchPath, read },
    siteGit(site),
    hooks,
  );

  const holes = policy.holes.list();
  await made;
  const offered = [...policy.grants, ...installedGrants(site, policy.holes, spec.installed), ...places.grants];
  const grants = restrictGrants(offered, restrictions);
  const withheld = [...holes, ...keptFromFloor(policy)];
  const listings = await session.list(directoriesToList(grants, withheld));
  const rules = carve(grants, withheld, { roots: rootsOf(grants, site.disk), listings });
  const { lifted } = policy;
  const { profile, unixSockets, allowSockets, debug } = site.settings;
  const warnings = [...policy.warnings, ...serviceWarnings(policy, allowSockets, network)];
  const dotenv = namesIn(site.settings.dotenv);
  const { workspace } = places.directories;
  // Picked by name, since a plan is shown and must hold no key.
  const git = spec.settings.git.map(({ url, push, gh }) => ({ url, push, ...(gh && { gh }) }));
  const injected = spec.injections.map(({ baseUrl, header, scheme, methods }) => ({
    baseUrl,
    header,
    scheme,
    methods,
  }));
  return {
    plan: {
      profile,
      workspace,
      grants,
      holes,
      rules,
      lifted,
      network,
      injected,
      git,
      unixSockets,
      allowSockets,
      dotenv,
      debug,
      limits,
      warnings,
    },
    policy,
    cwd,
    commandPath,
  };
}

function namesIn(dotenv: RunSpec["settings"]["dotenv"]): Plan["dotenv"] {
  return dotenv === "closed" ? dotenv : { keep: dotenv.keep, set: Object.keys(dotenv.set) };
}

function rootsOf(grants: Grant[], surveyed: Disk): Layout["roots"] {
  // The run's own directories were made after the survey began.
  const fresh = new Disk();
  const roots: Layout["roots"] = new Map();
  for (const { path, own } of grants) {
    const disk = own ? fresh : surveyed;
    const identity = disk.identity(path);
    if (identity) roots.set(path, { identity, directory: disk.stat(path)?.isDirectory() === true });
  }
  return roots;
}
