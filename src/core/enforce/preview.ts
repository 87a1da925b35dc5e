import type { Plan } from "../contract/plan.js";
import { HelperBinary } from "../helper/binary.js";
import { withHelper, type Session } from "../helper/session.js";
import { surveyAreas } from "../policy/survey/areas.js";
import { loadPolicyData } from "../policy/data.js";
import { placesFor } from "../policy/places.js";
import type { PlanHooks } from "../policy/plan-hooks.js";
import type { RunSpec } from "../policy/spec.js";
import { planRun, type Planned } from "./planner.js";
import { crontabFor } from "../policy/startup/crontab.js";

/** The plan that a run would get now. Changes nothing, so the run's own directories have grants but no rules. */
export function previewPlan(spec: RunSpec, hooks: PlanHooks[] = []): Promise<Plan> {
  return withPreview(spec, hooks, ({ plan }) => plan);
}

/** The same, for `use` to ask the helper that surveyed it. */
export async function withPreview<Result>(
  spec: RunSpec,
  hooks: PlanHooks[],
  use: (planned: Planned, session: Session) => Result | Promise<Result>,
): Promise<Result> {
  const { settings } = spec;
  const areas = surveyAreas(settings, loadPolicyData(), await crontabFor(settings));
  const places = placesFor(
    areas.site,
    "ID",
    spec.directories,
    settings.traits.runsTools && settings.unixSockets === "own",
  );
  return withHelper(new HelperBinary(), async (session) => {
    const planned = await planRun(spec, areas, session, { places, hooks });
    return use(planned, session);
  });
}
