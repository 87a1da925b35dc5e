import type { HelperBinary } from "../../core/helper/binary.js";
import type { Disk } from "../../core/policy/disk.js";
import type { Findings } from "./findings.js";
import type { GitBefore } from "./git-before.js";
import type { GitState } from "./git-state.js";
import type { Guarded } from "./guarded.js";

/** What every check after a run works with. */
export interface Scene {
  /** A view of the disk that began after the run. */
  disk: Disk;
  trees: string[];
  guarded: Guarded;
  /** A ctime from this on is the run's. */
  sinceMs: number;
  /** Overrules a ctime, where the run has snapshots. */
  isUnchanged(path: string): boolean;
  stateDir: string;
  homeRoot: string;
  hostEnv: Record<string, string>;
  helper: HelperBinary;
  findings: Findings;
}

/** A git directory before and after the run. */
export interface GitChange {
  /** Undefined if the run made it. */
  before: GitBefore | undefined;
  after: GitState;
  common: string;
  checkout: string | undefined;
  /** The names in it that were added, changed or removed. */
  changed: string[];
}
