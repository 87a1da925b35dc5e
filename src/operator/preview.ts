import { join } from "node:path";
import { agentProblems } from "../agents/problems.js";
import { CageError, throwProblems } from "../contract/errors.js";
import type { Plan, Verdict } from "../contract/plan.js";
import type { Settings } from "../contract/settings.js";
import { explainPaths } from "../policy/decide.js";
import { previewPlan } from "../policy/preview.js";

export function explainUnder(settings: Settings, paths: string[]): Promise<Verdict[]> {
  if (!Array.isArray(paths) || paths.some((path) => typeof path !== "string" || path === "" || path.includes("\0"))) {
    throw new CageError("CONFIG_INVALID", "explain takes a list of paths, none of them empty or with a NUL in it.");
  }
  throwProblems(agentProblems(settings));
  const expanded = paths.map((path) => (/^~(\/|$)/.test(path) ? join(settings.homeRoot, path.slice(1)) : path));
  return explainPaths(settings, expanded);
}

export function planUnder(settings: Settings, argv: string[] | undefined): Promise<Plan> {
  throwProblems(agentProblems(settings));
  return previewPlan(settings, argv);
}
