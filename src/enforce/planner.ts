import { CageError, throwProblems } from "../base/errors.js";
import { isWithin } from "../base/names.js";
import type { Grant, Hole, Plan } from "../contract/plan.js";
import type { Limits, Settings } from "../contract/settings.js";
import type { Session } from "../helper/session.js";
import { listDirectories } from "../helper/walk.js";
import type { Areas } from "../policy/areas.js";
import { spareSitesInGit } from "./broker-needs.js";
import { carve, directoriesToList, type Layout } from "./carve.js";
import { Disk } from "../policy/disk.js";
import { gitDefaults, type GitDefaults } from "../policy/git/defaults.js";
import { readGlobalGitConfig } from "../policy/git/repositories.js";
import { collectGrants } from "../policy/grants.js";
import { isWithinAny } from "../base/paths.js";
import { searchGrants } from "../policy/search.js";
import { namePatterns } from "../policy/secret-names.js";
import type { Survey } from "../policy/survey-state.js";
import { findCommand } from "../policy/toolchains.js";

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
  /** The command's file, if it was found. */
  commandPath: string | undefined;
  toolchainVariables: Record<string, string>;
  git: GitDefaults;
}

/** Finishes the survey and plans one run. `run`, `explain` and `plan` all come through here. */
export async function planRun({ survey, problems }: Areas, session: Session, request: PlanRequest): Promise<Planned> {
  throwProblems(problems);
  const { settings, disk } = survey;
  const { workspace, searchPath, limits, network } = request;
  const commandPath =
    request.command === undefined ? undefined : findCommand(survey, request.command, searchPath, request.cwd);
  const collected = collectGrants(survey, { command: commandPath, searchPath, read: request.read });
  const global = readGlobalGitConfig(survey);
  if (settings.protectStartup) for (const file of global.files) survey.addFound(file, "protected", "git-config");
  for (const site of spareSitesInGit(survey)) survey.holes.add({ path: site, kind: "protected", rule: "runcage" });

  session.tell(["names", ...namePatterns(survey.data)]);
  await searchGrants(survey, session, collected.grants, global.settings);
  const holes = survey.holes.list();
  refuseClosedTrees(survey, workspace, holes);
  const grants = [...collected.grants, ...(await request.own)];
  const listings = await listDirectories(session, directoriesToList(grants, holes));
  const rules = carve(grants, holes, { roots: rootsOf(grants, disk), listings });

  const secrets = holes.filter(({ kind, path }) => kind === "secret" && disk.stat(path)).map(({ path }) => path);
  const lifted = survey.lifted.filter((path) => isWithinAny(path, survey.trees));
  const { profile, unixSockets } = settings;
  return {
    plan: { profile, workspace, grants, holes, rules, lifted, network, unixSockets, limits, warnings: survey.warnings },
    commandPath,
    toolchainVariables: collected.variables,
    git: gitDefaults(survey, workspace, global.settings, secrets),
  };
}

function refuseClosedTrees({ trees }: Survey, workspace: string, holes: Hole[]): void {
  for (const tree of trees) {
    const hole = holes.find(({ path }) => isWithin(tree, path));
    if (!hole) continue;
    const remedy = hole.rule === "unsurveyed" ? "Make that directory readable." : "Work in a directory outside it.";
    const area = `the ${hole.kind === "secret" ? "blocked" : "protected"} area ${hole.path} (${hole.rule})`;
    const code = tree === workspace ? "WORKSPACE_INVALID" : "WRITE_ALLOWLIST_INVALID";
    throw new CageError(code, `${tree} cannot be written: it is inside ${area}. ${remedy}`);
  }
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
