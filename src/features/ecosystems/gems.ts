import { readBounded } from "../../core/fs/read.js";
import type { PlannedRun } from "../../core/run/feature.js";
import type { InUse } from "./caches.js";

const LARGEST_LOCKFILE = 8 << 20;

/**
 * Ruby installs gems into its own installation, or into the user's GEM_HOME, and the run can write neither. So it gets a
 * GEM_HOME of its own. But Bundler looks for gems from git only there, and only those of the user's GEM_HOME are mirrored.
 */
export function adapt({ directories, env }: PlannedRun, { data, cache }: InUse): Record<string, string> {
  const lockfile = readBounded(`${directories.workspace}/Gemfile.lock`, LARGEST_LOCKFILE)?.toString() ?? "";
  const needsRubysOwn = !cache && /^GIT\r?$/m.test(lockfile);
  return needsRubysOwn || env.GEM_HOME ? {} : { GEM_HOME: `${directories.home}/${data.mirror?.into}` };
}
