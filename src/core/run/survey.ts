import { CageError, throwProblems } from "../contract/errors.js";
import { planRun, type Planned } from "../enforce/planner.js";
import { surveyAreas } from "../policy/survey/areas.js";
import { placesFor, type Places } from "../policy/places.js";
import type { CheckoutRoots } from "../policy/site.js";
import { crontabFor } from "../policy/startup/crontab.js";
import { saveProject } from "../state/projects.js";
import { claimDirectories, makeFixedNames, makeTmpRoot } from "./directories.js";
import { chooseEnforcement, type Enforcement } from "./enforcement.js";
import { askToKeepTmp } from "./kept-tmp.js";
import { RunHelper } from "./run-helper.js";
import { enterScope, type ScopeEntry } from "./scope/scope.js";
import type { Run } from "./context.js";

export interface Surveyed {
  helper: RunHelper;
  enforcement: Enforcement;
  places: Places;
  planned: Planned;
  /** systemd is asked during the survey, and may not have answered by its end. */
  scoping: Promise<ScopeEntry>;
}

/** Looks at the kernel and the disk, makes the run's directories, and plans who may touch what. */
export async function survey(run: Run): Promise<Surveyed> {
  await run.context.turns.pass();
  run.signal.throwIfAborted();
  const checkout = await enter(run);
  // First, so that it starts up while the areas are surveyed.
  const helper = new RunHelper(run);
  return helper.unlessCancelled(() => surveyWith(helper, run, checkout));
}

/** Undefined if the run works where its settings say. */
async function enter(run: Run): Promise<CheckoutRoots | undefined> {
  const { keptWorkspace, checkout } = run.spec;
  if (keptWorkspace !== undefined) return { path: keptWorkspace };
  const roots = await run.hooks.find((hooks) => hooks.enter)?.enter?.(run);
  // A run that asked for another workspace must never get the user's own.
  // probe missing-workspace-refused: false
  if (checkout !== undefined && !roots)
    throw new CageError("WORKSPACE_INVALID", `Nothing provides the workspace ${checkout}.`);
  return roots;
}

async function surveyWith(
  helper: RunHelper,
  { id, context, spec, hooks, cleanUp }: Run,
  checkout?: CheckoutRoots,
): Promise<Surveyed> {
  const { session } = helper;
  const { settings, limits } = spec;
  const crontab = await crontabFor(settings);
  await context.turns.pass();
  let areas = surveyAreas(settings, context.data, crontab, checkout);
  if (areas.problems.length === 0 && makeFixedNames(areas.site))
    areas = surveyAreas(settings, context.data, crontab, checkout);
  const { site } = areas;
  // probe allowlist-checked-each-run: remove
  throwProblems(areas.problems);
  const enforcement = await chooseEnforcement(context, session, spec.network);
  const hasTmp = settings.traits.runsTools && enforcement.broker && makeTmpRoot(site.tmpRoot);
  const places = placesFor(site, id, spec.directories, hasTmp && settings.unixSockets === "own");

  const pid = session.child.pid as number;
  const scoping = enterScope({ id, pid, mode: settings.scope, limits, hostEnv: settings.hostEnv });
  // Its failure is met by whoever needs the scope.
  scoping.catch(() => {});
  const made = claimDirectories(session, site.stateDir, places);
  cleanUp.atEnd(() => helper.removeDirectories(places));
  const [, planned] = await Promise.all([made, planRun(spec, areas, session, { places, hooks, made })]);
  askToKeepTmp(site, id, places.directories.root);
  if (site.project) saveProject(site.stateDir, site.project);
  return { helper, enforcement, places, planned, scoping };
}
