import type { Resolver } from "./resolver.js";

export type {
  CageConfig,
  CodexConfig,
  DotenvConfig,
  GitConfig,
  InjectConfig,
  ProjectConfig,
} from "../config/schema.js";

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
