import { realpathSync } from "node:fs";
import { normalize, resolve } from "node:path";
import { withTilde } from "../../core/config/paths.js";
import { withProject } from "../../core/config/projects.js";
import { withPosition } from "../../core/config/source.js";
import { type CageConfig, CageError, directoriesOf, loadConfig } from "../../index.js";
import { absolute } from "./arguments.js";
import { CONFIG_FLAGS } from "./config-flags.js";
import { type Flags, UsageError } from "./flags.js";
import { setGit } from "./git-flags.js";

type Section = Record<string, unknown>;

/** Runs `work` with the config that the flags describe. Problems that it throws get their place in the file. */
export async function withConfig<Result>(flags: Flags, work: (config: CageConfig) => Promise<Result>): Promise<Result> {
  const config = await configFrom(flags);
  try {
    return await work(config);
  } catch (error) {
    if (error instanceof CageError) {
      for (const [at, problem] of error.problems.entries()) error.problems[at] = withPosition(config, problem);
    }
    throw error;
  }
}

/** With --state-dir alone no config is read, so that a broken one cannot keep a run from being stopped. */
export async function stateDirFrom(flags: Flags): Promise<string> {
  const typed = flags["state-dir"]?.at(-1);
  if (typed && !flags.config) return directoriesOf({ stateDir: typed }).stateDir;
  return directoriesOf(await configFrom(flags)).stateDir;
}

/** The config file with its project's entry and then the flags on top: they override values and append to lists. */
export async function configFrom(flags: Flags): Promise<CageConfig> {
  if (flags.config && flags.config.length > 1) throw new UsageError("Only one --config is read. Merge the files.");
  const [workspace, profile] = [flags.workspace?.at(-1), flags.profile?.at(-1)];
  const loaded = await loadConfig(flags.config?.[0], { workspace });
  const config = withProject(loaded, {}, { workspace: workspace && typedPath(workspace, false), profile }) as Section;
  if (flags.keep && config.dotenv === "closed")
    throw new UsageError('--keep would have no effect, since the config sets dotenv to "closed". Drop one of them.');
  for (const [name, given = []] of Object.entries(flags)) {
    const { key, list, path } = CONFIG_FLAGS[name] ?? {};
    if (!key) continue;
    const values = path ? given.map((value) => typedPath(value, name === "write")) : given;
    const [holder, field] = key.length === 2 ? [sectionOf(config, key[0]), key[1]] : [config, key[0]];
    if (list) append(holder, field, values);
    else holder[field] = values.at(-1);
  }
  if (flags["no-protect-startup"]) config.protectStartup = false;
  if (flags.debug) config.debug = true;
  if (flags.undo && flags["no-undo"]) throw new UsageError("--undo and --no-undo contradict each other. Drop one.");
  if (flags.undo ?? flags["no-undo"]) config.undo = !flags["no-undo"];
  for (const entry of flags.env ?? []) addVariable(sectionOf(config, "env"), entry);
  setGit(config, flags);
  setNetwork(config, flags.net?.at(-1), flags["allow-host"]);
  return config;
}

/** The allowlist wants one canonical spelling, where a shell user types `.`, `../lib/` or `--write=~/lib/`. */
export function typedPath(value: string, canonical: boolean): string {
  // A quoted $HOME stays, for the config's check to answer: as a relative path it would silently name nothing.
  // probe quoted-home-refused: remove
  if (withTilde(value)) return value;
  if (/^~(\/|$)/.test(value)) return value.split("/").includes("..") ? value : normalize(value).replace(/\/$/, "");
  const path = absolute(value);
  return canonical ? throughRealHome(path) : path;
}

/** A link on the way to the home directory is the system's. One below it stays, for the allowlist to refuse. */
function throughRealHome(path: string): string {
  const home = resolve(process.env.HOME ?? "/");
  try {
    return path.startsWith(`${home}/`) ? realpathSync.native(home) + path.slice(home.length) : path;
  } catch {
    return path;
  }
}

function addVariable(env: Section, entry: string): void {
  const [name = "", ...value] = entry.split("=");
  const set = sectionOf(env, "set");
  if (value.length > 0) {
    set[name] = value.join("=");
  } else {
    delete set[name];
    append(env, "pass", [name]);
  }
}

function setNetwork(config: Section, mode: string | undefined, hosts: string[] | undefined): void {
  if (mode !== undefined && mode !== "none" && mode !== "open") {
    throw new UsageError(`--net takes none or open, not ${JSON.stringify(mode)}. For single hosts use --allow-host.`);
  }
  if (mode && hosts) throw new UsageError(`--allow-host would have no effect with --net ${mode}. Drop one of them.`);
  if (mode) config.network = mode;
  if (!hosts) return;
  if (config.network === "none" || config.network === "open") delete config.network;
  append(sectionOf(config, "network"), "allow", hosts);
}

// These two leave a value of the wrong type as it is, so that the schema still reports it.
function sectionOf(parent: Section, name: string): Section {
  if (parent[name] === undefined) parent[name] = Object.create(null);
  const section = parent[name];
  return typeof section === "object" && section !== null ? (section as Section) : {};
}

function append(parent: Section, name: string, values: string[]): void {
  const list = parent[name] === undefined ? [] : parent[name];
  if (Array.isArray(list)) parent[name] = [...(list as unknown[]), ...values];
}
