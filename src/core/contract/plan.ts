import type { Warning } from "./errors.js";
import type { Injection } from "./run.js";
import type { GitRepository, Limits, Network, ProfileName } from "./settings.js";

/** A tree or a file that the command may use, less the holes beneath it. */
export interface Grant {
  path: string;
  /** `list` shows names alone; `shared` is a directory where the run reaches only what it creates. */
  access: "list" | "read" | "write" | "device" | "shared";
  rule: string;
  /** Holds even inside a hole: the run's own directories in `stateDir`, and an agent's program beside its login. */
  own?: boolean;
  /** A subtree that this grant leaves out, though another may cover it. */
  except?: string;
}

/** A secret can be neither read nor written; a protected path can be read if a grant covers it. It need not exist. */
export interface Hole {
  path: string;
  kind: "secret" | "protected";
  rule: string;
}

/** A file's device and inode, as `DEVICE:INODE`. */
export type Identity = string;

/** One Landlock rule. A root must still be the same inode at the start; a sibling that is not is dropped. */
export interface PathRule {
  path: string;
  access: "list" | "read" | "write" | "device";
  identity: Identity;
  root: boolean;
}

export interface Plan {
  profile: ProfileName;
  workspace: string;
  grants: Grant[];
  holes: Hole[];
  rules: PathRule[];
  /** Files with a secret's name that are none: by `notSecret`, or by their content. */
  lifted: string[];
  network: Network;
  /** The APIs to which the proxy takes requests and adds a key, whatever `network` says. */
  injected: Omit<Injection, "key">[];
  /** The repositories that git reaches with a login that stays outside, and the refs that it may push to each. */
  git: Omit<GitRepository, "tokenEnv">[];
  unixSockets: "own" | "none";
  /** The sockets of services outside the cage that the run may connect to. */
  allowSockets: string[];
  /** The names that a stand-in for a dotenv file holds, without their values. */
  dotenv: { keep: string[]; set: string[] } | "closed";
  /** The run may trace its own processes. */
  debug: boolean;
  limits: Limits;
  warnings: Warning[];
}

/** What a plan means for one path. */
export interface Verdict {
  path: string;
  read: boolean;
  write: boolean;
  rule: string;
  /** Only for a Unix socket, or a host, whose `path` is `HOST:PORT`. `flags` would allow it. */
  connection?: { allowed: boolean; text: string; flags: string[] };
}
