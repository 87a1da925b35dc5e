import type { Grant, Plan } from "../contract/plan.js";
import type { Limits, Settings } from "../contract/settings.js";
import type { Session } from "../helper/session.js";
import type { Areas } from "../policy/areas.js";
import { Disk } from "../policy/disk.js";
import { surveyPolicy, type Policy } from "../policy/policy.js";
import { findCommand } from "../policy/toolchains.js";
import { carve, directoriesToList, type Layout } from "./carve.js";

export interface PlanRequest {
  command: string | undefined;
  workspace: string;
  cwd: string;
  searchPath: string[];
  read: string[];
  /** The run's own directories, which may still be in the making while the survey goes on. */
  own: Grant[] | Promise<Grant[]>;
  limits: Limits;
  network: Settings["network"];
}

export interface Planned {
  plan: Plan;
  policy: Policy;
  /** The command's file, if it was found. */
  commandPath: string | undefined;
}

/** Finishes the survey, and turns its policy into Landlock's rules. `run`, `explain` and `plan` all come through here. */
export async function planRun(areas: Areas, session: Session, request: PlanRequest): Promise<Planned> {
  const { site } = areas;
  const { command, workspace, searchPath, read, limits, network } = request;
  const commandPath = command === undefined ? undefined : findCommand(site, command, searchPath, request.cwd);
  const policy = await surveyPolicy(areas, session, { command: commandPath, searchPath, read });

  const holes = policy.holes.list();
  const grants = [...policy.grants, ...(await request.own)];
  const listings = await session.list(directoriesToList(grants, holes));
  const rules = carve(grants, holes, { roots: rootsOf(grants, site.disk), listings });
  const { lifted, warnings } = policy;
  const { profile, unixSockets } = site.settings;
  return {
    plan: { profile, workspace, grants, holes, rules, lifted, network, unixSockets, limits, warnings },
    policy,
    commandPath,
  };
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
