import { findPlanted, type Planted } from "../../changes/planted.js";
import type { Compiled } from "./compile.js";
import type { Run } from "./resolve.js";
import type { Started } from "./start.js";
import type { Surveyed } from "./survey.js";
import type { Ended } from "./wait.js";

/** What the steps up to the command's end returned. */
export interface Steps {
  surveyed: Surveyed;
  compiled: Compiled;
  started: Started;
  ended: Ended;
}

/** Looks at what the run left behind, all of which is hostile. */
export async function inspect({ context, spec }: Run, { surveyed, started }: Steps): Promise<Planted> {
  if (!spec.settings.traits.runsTools) return { planted: [], warnings: [] };
  return findPlanted(started.baseline, {
    workspace: surveyed.planned.plan.workspace,
    startedMs: started.at.getTime(),
    session: surveyed.helper.living,
    helper: context.helper,
  });
}
