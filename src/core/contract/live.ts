import type { RunChoice } from "./changes.js";
import type { Denial } from "./report.js";

/** What a run was given after its start. */
export interface Allowance {
  /** `allow`: someone named them. `approve`: the run asked for this one, and the callback agreed. */
  by: "allow" | "approve";
  /** As in `network.allow`. */
  hosts: string[];
  /** As in `allowSockets`. Absent if there is none. */
  sockets?: string[];
  /** As in `dotenv.keep`. Absent if there is none. */
  keep?: string[];
}

/** Only `true`, within a minute, lets the connection through. `signal` aborts when the answer no longer counts. */
export type Approve = (
  question: Pick<Denial, "operation" | "target" | "rule">,
  context: { signal: AbortSignal },
) => boolean | Promise<boolean>;

/** What `allow` can add to a project's settings. */
export interface Additions {
  /** As in `network.allow`. */
  hosts: string[];
  /** As in `allowSockets`. Like hosts, they apply to a live run, and are saved with `save`. */
  sockets?: string[];
  read: string[];
  write: string[];
  /** As in `addDirs`. Absent if there is none. */
  addDirs?: string[];
  notSecret: string[];
  /** As in `dotenv.keep`. They apply to a live run at once, and are saved for a project as paths are. */
  keep?: string[];
}

/** Paths are relative to `cwd`, and are always saved: a run's access to files cannot widen while it lasts. */
export interface AllowOptions extends RunChoice, Partial<Additions> {
  /** Saves the hosts and sockets too. */
  save?: boolean;
  /** Where to save. Default: the run's config file, or else the user's. */
  configFile?: string;
}

export interface SavedAdditions extends Additions {
  file: string;
  /** The directory whose entry under `projects` has them. */
  project: string;
}

export interface AllowResult {
  /** What a live run can reach, and read of its dotenv files, from now on. */
  applied: { id: string; hosts: string[]; sockets?: string[]; keep?: string[] } | null;
  saved: SavedAdditions | null;
  /** If paths were saved for an agent: its preset, and the command with which it takes up its last session. */
  resume: { agent: string; argv: string[] } | null;
}
