import { findPlanted, type Planted } from "../../guard/planted/planted.js";
import type { RunChanges } from "../../features/undo/after-run.js";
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
  changed: RunChanges;
}

/** Looks at what the run left behind, all of which is hostile. Both parts mostly wait for git, so they go side by side. */
export async function inspect(run: Run, steps: Steps): Promise<Planted> {
  const [unrecorded, found] = await Promise.all([steps.started.vetting.recordHistory(), search(run, steps)]);
  return { ...found, warnings: [...unrecorded, ...found.warnings] };
}

async function search({ context, spec }: Run, { surveyed, started, changed }: Steps): Promise<Planted> {
  if (!spec.settings.traits.runsTools) return { planted: [], warnings: [] };
  return findPlanted(started.baseline, {
    workspace: surveyed.planned.plan.workspace,
    startedMs: started.at.getTime(),
    session: surveyed.helper.living,
    helper: context.helper,
    isUnchanged: changed.isUnchanged,
  });
}
