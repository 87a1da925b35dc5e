import { readBounded } from "../../core/fs/read.js";
import type { PlannedRun } from "../../core/run/feature.js";
import type { InUse } from "./caches.js";

const GEMRC = ".local/share/gem/home.gemrc";
const LARGEST_LOCKFILE = 8 << 20;

/**
 * Ruby installs gems into its own installation, or into the user's GEM_HOME, and the run can write neither. So it gets a
 * GEM_HOME of its own. But Bundler looks for gems from git only there, and only those of the user's GEM_HOME are mirrored.
 */
export function adapt({ directories, env, home }: PlannedRun, { data, cache }: InUse): Record<string, string> {
  const lockfile = readBounded(`${directories.workspace}/Gemfile.lock`, LARGEST_LOCKFILE)?.toString() ?? "";
  const needsRubysOwn = !cache && /^GIT\r?$/m.test(lockfile);
  if (needsRubysOwn || env.GEM_HOME) return {};
  const own = `${directories.home}/${data.mirror?.into}`;
  // To the gem command, a gemrc outranks the variable, and conda's Ruby has one that names its installation.
  home.file(GEMRC, `gemhome: ${JSON.stringify(own)}\n`);
  // With the variable set, gem no longer looks for the user's own file.
  const users = env.GEMRC ?? `${directories.home}/.config/gem/gemrc:${directories.home}/.gemrc`;
  return { GEM_HOME: own, GEMRC: `${users}:${directories.home}/${GEMRC}` };
}
