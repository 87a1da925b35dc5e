import type { LimitsConfig, ProfileName } from "./settings.js";

/** What a config file or a caller says. Every key is optional; docs/config.md has the defaults. */
export interface CageConfig extends ProjectConfig {
  /** For editors; runcage does not read it. */
  $schema?: string;
  /** project: a person's agent in a checkout. tools: a gateway's run with a shell. text: one without tools. */
  profile?: ProfileName;
  /** What ~ means. Default: $HOME. */
  homeRoot?: string;
  /** The project profile's writable tree. Default: the checkout around the current directory. */
  workspace?: string;
  /** Holds the audit log, the signing key and private homes. Default: ~/.local/state/runcage. */
  stateDir?: string;
  /** Holds each run's directories. Default: runs, in stateDir. */
  workspaceRoot?: string;
  /** Runs at once in one cage. Default: 256. */
  maxConcurrent?: number;
  /** Runs that may wait in one cage. Default: 1024. */
  maxQueued?: number;
  /** Settings for the runs in one workspace, by its path. Lists append, and flags still win. */
  projects?: Record<string, ProjectConfig>;
}

/** What an entry of `projects` can say. The other keys decide which project it is, or belong to all runs alike. */
export interface ProjectConfig {
  /** A preset: codex, claude, gemini or opencode. */
  agent?: string;
  /** The caller's own checkout, which is closed with its siblings. */
  gatewayRepo?: string;
  /** Further workspaces, anywhere on the machine. For the project profile. */
  addDirs?: string[];
  /** More writable directories, below the home root. */
  writeAllowlist?: string[];
  /** More paths to read. */
  read?: string[];
  /** More paths that cannot be written. */
  protect?: string[];
  /** More paths that can be neither read nor written. */
  secrets?: string[];
  /** Globs of files that only look like secrets. */
  notSecret?: string[];
  /** What a run reads in place of a dotenv file, or closed for an error. Default: {} in project, closed elsewhere. */
  dotenv?: DotenvConfig | "closed";
  /** Keeps files that something outside will run later from being written. Default: true. */
  protectStartup?: boolean;
  /** Saves the writable trees around each run, for runcage diff and undo. Default: true with an agent in project. */
  undo?: boolean;
  /** Lets the run trace its own processes, as gdb, strace and LeakSanitizer do. Default: false. */
  debug?: boolean;
  /** Which of your own settings the run gets, less credentials. Default: all in project, none elsewhere. */
  inherit?: ("git" | "registries" | "agent")[];
  /** Variables to pass on from outside, and variables to set. */
  env?: { pass?: string[]; set?: Record<string, string> };
  /** none (the default), open, or the hosts to allow. */
  network?: "none" | "open" | { allow: string[] };
  /** APIs whose key the proxy adds, so that it never enters the cage. */
  inject?: InjectConfig[];
  /** A repository, or a list of them, that git reaches with a login that stays outside. */
  git?: GitConfig | GitConfig[];
  /** own: sockets that the run itself bound. none: no Unix sockets. */
  unixSockets?: "own" | "none";
  /** Unix sockets of services outside the cage that the run may connect to, by path. */
  allowSockets?: string[];
  /** Each with its unit, such as "10m", "2GiB" or "200%", or "none". */
  limits?: LimitsConfig;
  /** Whether a run needs a systemd scope. watch does without, and counts memory and tasks instead. */
  scope?: "required" | "auto" | "watch" | "off";
  /** auto lets a run go on without the broker where it cannot be had. */
  broker?: "required" | "auto";
  /** The oldest Landlock ABI to accept. Default: 2. */
  minLandlockAbi?: number;
  /** How runcage codex starts Codex and logs in. */
  codex?: CodexConfig;
}

/** What a run reads in place of a dotenv file. */
export interface DotenvConfig {
  /** The variables whose real values the run may read. * stands for any characters. */
  keep?: string[];
  /** Values that every stand-in has. They outrank keep. */
  set?: Record<string, string>;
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
  /** The word before the key. basic takes USER:PASSWORD, or a token alone. */
  scheme?: "bearer" | "basic" | "token";
  /** The HTTP methods that get the key. Default: all. */
  methods?: string[];
}

/** A repository that git in the cage fetches from and pushes to, with a login that stays outside. */
export interface GitConfig {
  /** The repository's https or ssh URL. With `tokenEnv` it is the https one, even if the remote uses ssh. */
  url: string;
  /** The variable that holds a token outside. Default: the user's own ssh or credential helper, and their gh login. */
  tokenEnv?: string;
  /** Whether `gh` may read, and open, edit and comment on the repository's pull requests and issues. Default: false. */
  gh?: boolean;
  /** The branches, or full refs, that may be pushed, each with at most one `*`. Default: none. */
  push?: string[];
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

export interface CageOptions {
  /** Default: the process's own, taken now. */
  cwd?: string;
  /** The environment that the cage picks from. Default: the process's own, taken now. */
  env?: Record<string, string | undefined>;
  /** Resolves the names of `network.allow`. Default: the system's resolver. */
  resolveHost?: Resolver;
  /** False leaves the check of the workspace and the allowlist to each run, which makes it anyway. Default: true. */
  checkPaths?: boolean;
}

/** Gives a name's IP addresses, in the order in which to try them. The proxy checks each before it connects. */
export type Resolver = (name: string) => Promise<string[]>;
