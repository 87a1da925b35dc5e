import type { Warning } from "./errors.js";

/** Each has its file in `profiles/agents/`. */
export const PRESET_NAMES: string[] = ["codex", "claude", "gemini", "opencode"];

export type ProfileName = "project" | "tools" | "text";

/** What a profile means. Code asks these, and names a profile only in messages. */
export interface Traits {
  /** The workspace is the user's own checkout, and HOME is kept for it. Otherwise each run gets fresh ones. */
  usersWorkspace: boolean;
  /** The command starts other programs, so it gets toolchains, /tmp, git's settings and a write allowlist. */
  runsTools: boolean;
  /** The home root can be read, less its secrets. */
  readsHome: boolean;
  /** Nobody reads a warning, and the next run may be another caller's. */
  unattended: boolean;
}

/** Milliseconds, bytes and counts; `cpuQuota` is a percentage of one core. An absent limit is no limit. */
export interface Limits {
  timeout?: number;
  output?: number;
  cpuTime?: number;
  addressSpace?: number;
  fileSize?: number;
  openFiles?: number;
  /** How much all that the run can write may grow. */
  disk?: number;
  /** Requests to which the proxy adds a key or a login. */
  requests?: number;
  memory?: number;
  tasks?: number;
  cpuQuota?: number;
}

/** Limits as a caller writes them: `"10m"`, `"16MiB"`, `"200%"`, or numbers in the units of `Limits`. */
export type LimitsConfig = { [Name in keyof Limits]?: number | string };

/** One entry of `network.allow`. */
export interface HostRule {
  /** A lower-case ASCII name, or an IP literal in its shortest form without brackets. */
  host: string;
  kind: "name" | "subdomains" | "address";
  ports: number[];
}

export type Network = { mode: "none" } | { mode: "open" } | { mode: "allow"; hosts: HostRule[] };

/** An API whose key the proxy adds, so that the key stays outside. */
export interface InjectSetting {
  /** The real base URL. */
  baseUrl: string;
  /** The variable that holds the key outside, and a placeholder inside. */
  keyEnv: string;
  /** The variable that gets the local base URL inside. */
  baseUrlEnv: string;
  /** Lower case. `authorization` carries `Bearer KEY`, any other header the bare key. */
  header: string;
  /** The word before the key, in any header. */
  scheme?: "bearer" | "basic" | "token";
  /** In upper case. Default: all. */
  methods?: string[];
}

/** A repository that the run's git reaches with a login that stays outside. */
export interface GitRepository {
  url: string;
  /** The variable that holds a token outside. Without it, the user's own logins are used. */
  tokenEnv?: string;
  /** Whether `gh` is served too. */
  gh?: true;
  /** Full ref names, each with at most one `*`. Empty if the run may only fetch. */
  push: string[];
}

/** What a stand-in for a dotenv file holds. */
export interface DotenvSettings {
  keep: string[];
  set: Record<string, string>;
}

export interface CodexSettings {
  binary: string;
  model?: string;
  baseUrl?: string;
  extraArgs: string[];
  apiKeyEnv?: string;
  authFile?: string;
  authWritable: boolean;
}

/** A valid config with its profile's defaults. Paths are absolute, with `~` expanded; only `homeRoot` and `cwd` are real paths. */
export interface Settings {
  cwd: string;
  /** The supervisor's environment when the cage was created. */
  hostEnv: Record<string, string>;
  configFile?: string;
  profile: ProfileName;
  traits: Traits;
  agent?: string;
  homeRoot: string;
  workspace?: string;
  stateDir: string;
  workspaceRoot: string;
  /** The self-test's cage, whose directories go with it. */
  isTemporary?: boolean;
  gatewayRepo?: string;
  addDirs: string[];
  /** As written: the policy checks the spelling too. */
  writeAllowlist: string[];
  read: string[];
  protect: string[];
  secrets: string[];
  /** Globs, absolute or relative to a granted tree. */
  notSecret: string[];
  protectStartup: boolean;
  dotenv: DotenvSettings | "closed";
  debug: boolean;
  /** `auto`, an agent's default, goes on with a warning where no snapshot can be taken. */
  undo: "required" | "auto" | "off";
  /** Which of the user's own settings the run gets, less credentials. */
  inherit: ("git" | "registries" | "agent")[];
  env: { pass: string[]; set: Record<string, string> };
  network: Network;
  inject: InjectSetting[];
  git: GitRepository[];
  unixSockets: "own" | "none";
  allowSockets: string[];
  limits: Limits;
  scope: "required" | "auto" | "watch" | "off";
  broker: "required" | "auto";
  minLandlockAbi: number;
  maxConcurrent: number;
  maxQueued: number;
  /** Present if the config has a `codex` section. */
  codex?: CodexSettings;
  /** What each run is told about its config. */
  warnings: Warning[];
}
