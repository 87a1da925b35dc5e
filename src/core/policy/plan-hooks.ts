import type { Warning } from "../contract/errors.js";
import type { Find } from "../helper/walk.js";
import type { Holes } from "./holes.js";
import type { Policy } from "./policy.js";
import type { RuleName } from "./rules.js";
import type { Site } from "./site.js";

/**
 * The say that a feature has in a plan. They are called for `plan` and `explain` too, so they change nothing on disk.
 * A feature can ask to read a path, and that is all: it cannot open one for writing, or take a hole away.
 */
export interface PlanHooks {
  /** File names that the walk is to report, wherever they are. */
  names?: string[];
  /** Called before the walk, with the holes that are known by their place. */
  readable?(site: Site, holes: Holes): Readable[] | Promise<Readable[]>;
  /** Called when all holes are known. */
  surveyed?(policy: Policy, survey: Survey): Warning[];
}

/** A real path that the run may read, less the holes in it. */
export interface Readable {
  path: string;
  rule: RuleName;
}

/** What the survey came across. It can be large, so a feature keeps only what it needs. */
export interface Survey {
  /** The paths that have one of the names that the walk looks for. */
  named: Find[];
  /** The files that the repositories' configs include. */
  gitIncludes: string[];
}
