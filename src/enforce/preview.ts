import type { Plan } from "../contract/plan.js";
import type { Settings } from "../contract/settings.js";
import { HelperBinary } from "../helper/binary.js";
import { Session } from "../helper/session.js";
import { surveyAreas } from "../policy/areas.js";
import { loadPolicyData } from "../policy/data.js";
import { searchPathFor } from "../policy/environment.js";
import { placesFor } from "../policy/places.js";
import { planRun } from "./planner.js";
import { crontabFor } from "../policy/startup/crontab.js";

/** The plan that a run would get now. Changes nothing, so the run's own directories have grants but no rules. */
export async function previewPlan(settings: Settings, argv: string[] = []): Promise<Plan> {
  const areas = surveyAreas(settings, loadPolicyData(), await crontabFor(settings));
  const { directories, grants, cwd } = placesFor(areas.site, "ID", [], settings.unixSockets === "own");
  const { limits, network } = settings;
  const request = {
    command: argv[0],
    workspace: directories.workspace,
    cwd,
    searchPath: searchPathFor(settings),
    read: [],
    own: grants,
    limits,
    network,
  };
  const session = new Session(new HelperBinary());
  try {
    return (await planRun(areas, session, request)).plan;
  } finally {
    await session.close();
  }
}
