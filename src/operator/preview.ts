import { statSync } from "node:fs";
import { join } from "node:path";
import { applyPreset } from "../agents/presets.js";
import { agentProblems } from "../agents/problems.js";
import { parseHostRule } from "../config/hosts.js";
import { CageError, throwProblems } from "../contract/errors.js";
import { fsPath } from "../contract/names.js";
import type { Identity, Plan, Verdict } from "../contract/plan.js";
import type { Settings } from "../contract/settings.js";
import { explainPaths } from "../policy/decide.js";
import { previewPlan } from "../policy/preview.js";

export async function explainUnder(settings: Settings, paths: string[]): Promise<Verdict[]> {
  if (!Array.isArray(paths) || paths.some((path) => typeof path !== "string" || path === "" || path.includes("\0"))) {
    throw new CageError("CONFIG_INVALID", "explain takes a list of paths, none of them empty or with a NUL in it.");
  }
  const expanded = paths.map((path) => (/^~(\/|$)/.test(path) ? join(settings.homeRoot, path.slice(1)) : path));
  const effective = await withPreset(settings);
  return withHardLinks(await explainPaths(effective, expanded), effective);
}

export async function planUnder(settings: Settings, argv: string[] | undefined): Promise<Plan> {
  return previewPlan(await withPreset(settings), argv);
}

/** A Landlock rule on a file holds for its inode, and so under each of its names. */
async function withHardLinks(verdicts: Verdict[], settings: Settings): Promise<Verdict[]> {
  const identities = verdicts.map(({ path, write }) => (write ? undefined : sharedIdentity(path)));
  if (!identities.some(Boolean)) return verdicts;
  const { rules } = await previewPlan(settings);
  return verdicts.map((verdict, at) => {
    const accesses = rules.filter(({ identity }) => identity === identities[at]).map(({ access }) => access);
    const write = accesses.includes("write");
    const widened = write || (accesses.includes("read") && !verdict.read);
    return widened ? { path: verdict.path, read: true, write, rule: "hard-link" } : verdict;
  });
}

function sharedIdentity(path: string): Identity | undefined {
  try {
    const stats = statSync(fsPath(path), { bigint: true });
    return stats.isFile() && stats.nlink > 1 ? `${stats.dev}:${stats.ino}` : undefined;
  } catch {
    return undefined;
  }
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
