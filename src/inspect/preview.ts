import { applyPreset } from "../agents/setup/presets.js";
import { agentProblems } from "../agents/problems.js";
import { CageError, throwProblems } from "../core/contract/errors.js";
import type { Plan, Verdict } from "../core/contract/plan.js";
import type { Settings } from "../core/contract/settings.js";
import { specOf, type RunSpec } from "../core/policy/spec.js";
import { hooksOf } from "../core/run/feature.js";
import { FEATURES } from "../features/list.js";
import { explainPaths } from "./explain.js";
import { previewPlan } from "../core/enforce/preview.js";

export async function explainUnder(settings: Settings, paths: string[]): Promise<Verdict[]> {
  if (!Array.isArray(paths) || paths.some((path) => typeof path !== "string" || path === "" || path.includes("\0"))) {
    throw new CageError("CONFIG_INVALID", "explain takes a list of paths, none of them empty or with a NUL in it.");
  }
  return explainPaths(await specUnder(settings), paths);
}

export async function planUnder(settings: Settings, argv: string[] | undefined): Promise<Plan> {
  const spec = await specUnder(settings, argv);
  return previewPlan(spec, hooksOf(FEATURES, spec));
}

/** What `cage.run(argv)` would run under these settings, the agent's preset included. */
async function specUnder(settings: Settings, argv: string[] = []): Promise<RunSpec> {
  throwProblems(agentProblems(settings));
  return specOf(settings, await applyPreset(settings, { argv }, "preview"));
}
