import type { LimitsConfig, ProfileName } from "./settings.js";

/** What a config file or a caller says. Every key is optional; docs/config.md has the defaults. */
export interface CageConfig {
  /** For editors; runcage does not read it. */
  $schema?: string;
  profile?: ProfileName;
  /** A preset: `codex`, `claude`, `gemini` or `opencode`. */
  agent?: string;
  /** What `~` means. Default `$HOME`. */
  homeRoot?: string;
  /** `project` only. Default: the checkout around the current directory. */
  workspace?: string;
  stateDir?: string;
  workspaceRoot?: string;
  /** The caller's own checkout, which is closed with its siblings. */
  gatewayRepo?: string;
  writeAllowlist?: string[];
  read?: string[];
  protect?: string[];
  secrets?: string[];
  /** Globs of files that only look like secrets. */
  notSecret?: string[];
  protectStartup?: boolean;
  env?: { pass?: string[]; set?: Record<string, string> };
  network?: "none" | "open" | { allow: string[] };
  inject?: InjectConfig[];
  unixSockets?: "own" | "none";
  limits?: LimitsConfig;
  scope?: "required" | "auto" | "off";
  broker?: "required" | "auto";
  minLandlockAbi?: number;
  maxConcurrent?: number;
  maxQueued?: number;
  codex?: CodexConfig;
}

/** An API whose key the proxy adds, so that the key stays outside the cage. */
export interface InjectConfig {
  baseUrl: string;
  /** The variable that holds the key outside, and a placeholder inside. */
  keyEnv: string;
  /** The variable that gets the local base URL inside. */
  baseUrlEnv: string;
  /** Default `authorization`, which carries `Bearer KEY`; any other header carries the bare key. */
  header?: string;
}

export interface CodexConfig {
  binary?: string;
  model?: string;
  baseUrl?: string;
  extraArgs?: string[];
  apiKeyEnv?: string;
  authFile?: string;
  authWritable?: boolean;
}

/** Where a config is read from. Both default to the process's own. */
export interface ConfigOrigin {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}
