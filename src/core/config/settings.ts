import { join } from "node:path";
import type { CageConfig, ConfigOrigin, CodexConfig } from "../contract/config.js";
import { type Problem, throwProblems, type Warning } from "../contract/errors.js";
import type { Settings, CodexSettings } from "../contract/settings.js";
import { readProfileData } from "../installation.js";
import type { DefaultsData } from "./profile-schemas.js";
import { checkEnvironment } from "./environment.js";
import { abridged, Findings } from "./findings.js";
import { resolveGit } from "./git.js";
import { applyLimits } from "./limits.js";
import { resolveInjections, resolveNetwork, resolveSockets, checkBaseUrl } from "./network.js";
import {
  currentDirectory,
  defaultStateDir,
  refusesHomeVariable,
  resolveGlobs,
  resolveHomeRoot,
  resolvePath,
  resolvePaths,
  userHome,
  type PathContext,
} from "./paths.js";
import { appliedTo, checkProjectNames, withProject } from "./projects.js";
import { checkShape } from "./shape.js";
import { isFromFile, sourceOf, withPosition } from "./source.js";

type Origin = ConfigOrigin & { configFile?: string };
type Profile = Pick<Settings, "profile" | "traits">;

interface Examination {
  /** Made of the valid part of the config. Nothing may run with it if there are problems. */
  settings: Settings;
  problems: Problem[];
  warnings: Warning[];
}

/** Checks a config and fills in its profile's defaults. Throws one error with every problem. */
export function resolveSettings(config: unknown, origin: Origin = {}): Settings {
  const { settings, problems } = examineConfig(config, origin);
  throwProblems(problems);
  return settings;
}

/** Where a config's `~`, state and runs are. */
export function directoriesOf(
  config: CageConfig = {},
  origin: ConfigOrigin = {},
): Pick<Settings, "homeRoot" | "stateDir" | "workspaceRoot"> {
  const { homeRoot, stateDir, workspaceRoot } = resolveSettings(config, origin);
  return { homeRoot, stateDir, workspaceRoot };
}

export function examineConfig(written: unknown = {}, origin: Origin = {}): Examination {
  const config = withProject(written, origin);
  const source = sourceOf(config);
  const findings = new Findings((key) => isFromFile(config, key));
  const valid = checkShape(config, findings);
  const settings = buildSettings(valid, { configFile: source?.file, ...origin }, findings);
  settings.warnings.push(...(appliedTo(config)?.warnings ?? []));
  checkEnvironment(valid.env, settings, findings);
  checkProjectNames(valid, settings.homeRoot, findings);
  const all = [...(source?.problems ?? []), ...findings.problems];
  const problems = abridged(all, "problems").map((problem) => withPosition(config, problem));
  return { settings, problems, warnings: [...findings.warnings, ...settings.warnings] };
}

function buildSettings(config: CageConfig, origin: Origin, findings: Findings): Settings {
  const cwd = currentDirectory(origin.cwd);
  const hostEnv = definedValues(origin.env ?? process.env);
  const homeRoot = resolveHomeRoot(config.homeRoot, userHome(hostEnv), cwd, findings);
  const context = { cwd, homeRoot, findings };
  const profile = config.profile ?? "project";
  const defaults = readProfileData<DefaultsData>("defaults")[profile];
  const traits = defaults.traits.value;
  const scope = config.scope ?? defaults.scope.value;
  const stateDir = resolvePath(config.stateDir, ["stateDir"], context) ?? defaultStateDir(homeRoot);
  const limits = applyLimits({ profile, traits, scope, limits: {} }, defaults.limits.value, new Findings());
  return {
    cwd,
    hostEnv,
    configFile: origin.configFile,
    warnings: [],
    profile,
    traits,
    agent: config.agent,
    homeRoot,
    workspace: resolvePath(workspaceOf(config, { profile, traits }, findings), ["workspace"], context),
    stateDir,
    workspaceRoot: resolvePath(config.workspaceRoot, ["workspaceRoot"], context) ?? join(stateDir, "runs"),
    gatewayRepo: resolvePath(config.gatewayRepo, ["gatewayRepo"], context),
    addDirs: addDirsOf(config, { profile, traits }, context),
    writeAllowlist: allowlistOf(config, { profile, traits }, findings),
    read: resolvePaths(config, "read", context),
    protect: resolvePaths(config, "protect", context),
    secrets: resolvePaths(config, "secrets", context),
    notSecret: resolveGlobs(config.notSecret ?? [], context),
    protectStartup: config.protectStartup ?? true,
    dotenv: dotenvOf(config.dotenv ?? defaults.dotenv.value),
    debug: config.debug ?? false,
    undo: undoOf(config, { profile, traits }, findings),
    inherit: inheritOf(config.inherit ?? defaults.inherit.value, traits, findings),
    env: { pass: config.env?.pass?.flat() ?? [], set: { ...config.env?.set } },
    network: resolveNetwork(config.network, findings),
    inject: resolveInjections(config.inject ?? [], findings),
    git: resolveGit(config.git, traits, findings),
    ...resolveSockets(config, defaults.unixSockets.value, context),
    limits: applyLimits({ profile, traits, scope, limits }, config.limits ?? {}, findings),
    scope,
    broker: config.broker ?? defaults.broker.value,
    minLandlockAbi: config.minLandlockAbi ?? 2,
    maxConcurrent: config.maxConcurrent ?? 256,
    maxQueued: config.maxQueued ?? 1024,
    codex: config.codex && resolveCodex(config.codex, context),
  };
}

function workspaceOf({ workspace }: CageConfig, { profile, traits }: Profile, findings: Findings): string | undefined {
  if (workspace === undefined || traits.usersWorkspace) return workspace;
  const cause = `has no effect in the ${profile} profile, where each run gets a fresh one`;
  return findings.refuse(["workspace"], `${cause}. Remove it, or use the project profile.`);
}

function addDirsOf(config: CageConfig, { profile, traits }: Profile, context: PathContext): string[] {
  // probe added-for-project-only: true
  if (traits.usersWorkspace || !config.addDirs?.length) return resolvePaths(config, "addDirs", context);
  const remedy = traits.runsTools
    ? "Use writeAllowlist (--write) for a directory below the home root"
    : "The text profile writes only to the run's own directories, so remove it or use another profile";
  context.findings.refuse(["addDirs"], `(--add-dir) is for the project profile, not for ${profile}. ${remedy}.`);
  return [];
}

function allowlistOf({ writeAllowlist = [] }: CageConfig, { traits }: Profile, findings: Findings): string[] {
  const entries = writeAllowlist.filter(
    (entry, at) => !refusesHomeVariable(entry, ["writeAllowlist", at], findings, "WRITE_ALLOWLIST_INVALID"),
  );
  // probe text-allowlist-config: true
  if (entries.length === 0 || traits.runsTools) return entries;
  const cause = `has ${JSON.stringify(entries[0])}, but the text profile writes only to the run's own directories`;
  findings.refuse(
    ["writeAllowlist"],
    `${cause}. Remove the list, or use the tools profile.`,
    "WRITE_ALLOWLIST_INVALID",
  );
  return [];
}

function undoOf(config: CageConfig, { profile, traits }: Profile, findings: Findings): Settings["undo"] {
  const { undo, agent, codex, writeAllowlist = [] } = config;
  if (undo === undefined) return traits.usersWorkspace && (agent ?? codex) !== undefined ? "auto" : "off";
  if (undo && !traits.usersWorkspace && writeAllowlist.length === 0) {
    const cause = `has no effect here: a run of the ${profile} profile writes only to directories that go when it ends`;
    findings.refuse(["undo"], `${cause}. Remove it${traits.runsTools ? ", or give a writeAllowlist" : ""}.`);
  }
  return undo ? "required" : "off";
}

function dotenvOf(dotenv: Required<CageConfig>["dotenv"]): Settings["dotenv"] {
  return dotenv === "closed" ? dotenv : { keep: dotenv.keep?.flat() ?? [], set: { ...dotenv.set } };
}

function inheritOf(inherit: Settings["inherit"], traits: Profile["traits"], findings: Findings): Settings["inherit"] {
  if (inherit.length === 0 || traits.runsTools) return [...new Set(inherit)];
  const cause = "has no effect in the text profile, whose command starts no other program";
  findings.refuse(["inherit"], `${cause}. Remove it, or use the tools profile.`);
  return [];
}

function definedValues(env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined));
}

function resolveCodex(config: CodexConfig, context: PathContext): CodexSettings {
  const { findings } = context;
  const { binary = "codex", model, baseUrl, extraArgs = [], apiKeyEnv, authFile, authWritable = false } = config;
  if (apiKeyEnv !== undefined && authFile !== undefined) {
    findings.refuse(["codex", "authFile"], "and codex.apiKeyEnv are two ways to log in. Keep one, not both.");
  }
  if (authWritable && authFile === undefined) {
    findings.refuse(["codex", "authWritable"], "has no effect without codex.authFile. Set that, or remove this.");
  }
  return {
    binary: binary.includes("/") ? (resolvePath(binary, ["codex", "binary"], context) ?? binary) : binary,
    model,
    baseUrl: baseUrl === undefined ? undefined : checkBaseUrl(baseUrl, ["codex", "baseUrl"], findings),
    extraArgs: extraArgs.flat(),
    apiKeyEnv,
    authFile: resolvePath(authFile, ["codex", "authFile"], context),
    authWritable,
  };
}
