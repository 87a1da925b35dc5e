import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { applyPreset } from "../agents/setup/presets.js";
import { agentReadiness } from "../agents/readiness.js";
import { agentProblems, codexReadiness } from "../agents/problems.js";
import { type Problem, type Warning, problemsOf } from "../core/contract/errors.js";
import { fsPath, isWithin } from "../core/base/names.js";
import type { Settings } from "../core/contract/settings.js";
import { kernelProblems, probeKernel } from "../core/helper/features.js";
import { readUpstreams } from "../core/net/upstream.js";
import { missingKeys, needsProxy, specOf, type RunSpec } from "../core/policy/spec.js";
import { scopeProblems } from "../core/run/scope/scope.js";
import { isPrivateDirectory } from "../core/state/directories.js";

/** What stands between these settings and a run on this machine. It changes nothing. */
export async function machineFindings(settings: Settings): Promise<{ problems: Problem[]; warnings: Warning[] }> {
  const { spec, problems: ofPreset } = await checkedSpec(settings);
  const [kernel, scope] = await Promise.all([kernelFindings(spec), scopeProblems(settings)]);
  const proxy = needsProxy(spec) ? upstreamProblems(settings) : [];
  const codex = settings.codex ? codexReadiness(settings) : [];
  // With a `codex` section, that says where the program and the key are.
  const usesPreset = settings.agent !== undefined && !(settings.agent === "codex" && settings.codex);
  const canApply = ofPreset.length === 0 && agentProblems(settings).length === 0;
  const agent = usesPreset && canApply ? await agentReadiness(settings, settings.agent as string) : undefined;
  const problems = [
    ...kernel.problems,
    ...scope,
    ...stateProblems(settings),
    ...missingKeys(spec),
    ...ofPreset,
    ...proxy,
    ...codex,
    ...(agent?.problems ?? []),
  ];
  return { problems, warnings: [...kernel.warnings, ...(agent?.warnings ?? [])] };
}

export function stateProblems(settings: Settings): Problem[] {
  return (["stateDir", "workspaceRoot"] as const).flatMap((name): Problem[] => {
    const path = settings[name];
    const obstacle = obstacleTo(path);
    const shared = existsSync(fsPath(path)) && !isPrivateDirectory(statSync(fsPath(path)));
    const concernsState = obstacle ? isWithin(settings.stateDir, obstacle) : path === settings.stateDir;
    const saidAlready = name === "workspaceRoot" && concernsState;
    if ((obstacle === undefined && !shared) || saidAlready) return [];
    const fault = obstacle
      ? `${obstacle} is not a directory that this user can write`
      : "others own it or can write it";
    const cause = `${name} ${path} cannot be used: ${fault}`;
    return [{ code: "STATE_UNAVAILABLE", message: `${cause}. Mend that, or set ${name} elsewhere.`, key: [name] }];
  });
}

/** Where the agent's preset cannot be applied, the check goes on without it. `agentProblems` are the caller's to report. */
async function checkedSpec(settings: Settings): Promise<{ spec: RunSpec; problems: Problem[] }> {
  try {
    return { spec: specOf(settings, await applyPreset(settings, { argv: [] }, "preview")), problems: [] };
  } catch (error) {
    const saidAlready = agentProblems(settings).some(({ key }) => key?.[0] === "agent");
    return { spec: specOf(settings), problems: saidAlready ? [] : problemsOf(error) };
  }
}

async function kernelFindings({ settings, network }: RunSpec): Promise<{ problems: Problem[]; warnings: Warning[] }> {
  try {
    const features = await probeKernel(settings.hostEnv);
    const problems = kernelProblems(settings, features, network.mode === "allow");
    if (features.listener || problems.length > 0) return { problems, warnings: [] };
    const message = "Runs here go without the broker, so some ordinary work fails. `runcage doctor` has the details.";
    return { problems, warnings: [{ code: "BROKER_UNAVAILABLE", message, key: ["broker"] }] };
  } catch (error) {
    return { problems: problemsOf(error), warnings: [] };
  }
}

function upstreamProblems({ hostEnv }: Settings): Problem[] {
  try {
    readUpstreams(hostEnv);
    return [];
  } catch (error) {
    return problemsOf(error);
  }
}

/** The existing path that keeps `directory` from being made or written. */
function obstacleTo(directory: string): string | undefined {
  if (!existsSync(fsPath(directory))) return obstacleTo(dirname(directory));
  try {
    accessSync(fsPath(directory), constants.W_OK | constants.X_OK);
    return statSync(fsPath(directory)).isDirectory() ? undefined : directory;
  } catch {
    return directory;
  }
}
