import { existsSync } from "node:fs";
import type { Problem, Warning } from "../core/contract/errors.js";
import type { Settings } from "../core/contract/settings.js";
import { searchPathFor } from "../core/policy/environment.js";
import { isOn } from "./route/by-variables.js";
import { routeOf } from "./route/find.js";
import { errorFor, type Route } from "./route/route.js";
import { readPreset, type Preset } from "./shared/preset-data.js";

/** What this machine lacks for the agent of the setting `agent`: its program, and a key or a login. Starts nothing. */
export async function agentReadiness(
  settings: Settings,
  name: string,
): Promise<{ problems: Problem[]; warnings: Warning[] }> {
  const preset = readPreset(name);
  const key = ["agent"];
  const problems: Problem[] = [];
  const warnings: Warning[] = [];
  if (!isOnPath(preset, settings)) {
    const message = `The agent's program "${preset.command}" is not on PATH. Install it, or add its directory to PATH.`;
    problems.push({ code: "CONFIG_INVALID", message, key });
  }
  const route = await routeOf({ settings, request: { argv: [] }, preset, args: [], starts: false });
  const obstacle = obstacleTo(route, preset, settings);
  if (obstacle) {
    problems.push(...errorFor(obstacle).problems.map((problem) => ({ ...problem, key })));
  } else if (!reachesModel(route, preset, settings)) {
    const message = `${preset.command} has no key. Set ${keyNames(preset)}.`;
    // A person can log such an agent in, in the HOME that the project keeps.
    (settings.traits.unattended ? problems : warnings).push({ code: "CONFIG_INVALID", message, key });
  }
  return { problems, warnings };
}

export function isOnPath({ command }: Preset, settings: Settings): boolean {
  return searchPathFor(settings).some((directory) => existsSync(`${directory}/${command}`));
}

/** A server that the user has named may need no login. */
export function obstacleTo(route: Route, preset: Preset, settings: Settings): Route["obstacle"] {
  const { obstacle } = route;
  return obstacle?.kind === "missing" && hasServer(route, preset, settings) ? undefined : obstacle;
}

export function reachesModel(route: Route, preset: Preset, settings: Settings): boolean {
  const hasProvider = (preset.providers ?? []).some((provider) => isOn(settings.hostEnv[provider.switch]));
  return route.injections.length > 0 || hasServer(route, preset, settings) || hasProvider;
}

export function keyNames({ apis }: Preset): string {
  return apis.map(({ keyEnv }) => keyEnv).join(" or ");
}

function hasServer({ allowHosts }: Route, { apis }: Preset, { inject }: Settings): boolean {
  return allowHosts.length > 0 || inject.some((each) => apis.some(({ baseUrlEnv }) => baseUrlEnv === each.baseUrlEnv));
}
