import { applyPreset } from "../agents/presets.js";
import { agentProblems } from "../agents/problems.js";
import { parseHostRule } from "../config/hosts.js";
import { CageError, throwProblems } from "../base/errors.js";
import type { Plan, Verdict } from "../contract/plan.js";
import type { Settings } from "../contract/settings.js";
import { explainPaths } from "./explain.js";
import { previewPlan } from "../enforce/preview.js";

export async function explainUnder(settings: Settings, paths: string[]): Promise<Verdict[]> {
  if (!Array.isArray(paths) || paths.some((path) => typeof path !== "string" || path === "" || path.includes("\0"))) {
    throw new CageError("CONFIG_INVALID", "explain takes a list of paths, none of them empty or with a NUL in it.");
  }
  return explainPaths(await withPreset(settings), paths);
}

export async function planUnder(settings: Settings, argv: string[] | undefined): Promise<Plan> {
  return previewPlan(await withPreset(settings), argv);
}

/** The settings with the paths and hosts that the agent's preset adds to each run. */
async function withPreset(settings: Settings): Promise<Settings> {
  throwProblems(agentProblems(settings));
  const { read = [], allowHosts = [] } = await applyPreset(settings, { argv: [] });
  const { network } = settings;
  const hosts = [...(network.mode === "allow" ? network.hosts : []), ...allowHosts.map(parseHostRule)];
  return {
    ...settings,
    read: [...settings.read, ...read],
    network: network.mode === "open" || hosts.length === 0 ? network : { mode: "allow", hosts },
  };
}
