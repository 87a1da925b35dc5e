// The search for what a killed run planted. What that run knew of the time before it is lost, but for its holes. A run
// cannot set a ctime, so whatever in a git directory is older than the run stands in for the rest.
import { isWithinAny } from "../../core/base/paths.js";
import type { HelperBinary } from "../../core/helper/binary.js";
import { withHelper } from "../../core/helper/session.js";
import { Holes, type KnownHole } from "../../core/policy/holes.js";
import { namePatterns } from "../../core/policy/secret-names.js";
import { Site } from "../../core/policy/site.js";
import type { Findings } from "../../core/run/feature.js";
import type { GitBefore, StartedRun } from "../baseline/baseline.js";
import { STORED_REF } from "../baseline/git-state.js";
import { GitAfterRun } from "../history/after-run.js";
import type { Unsearched } from "../stored/kinds.js";
import { findPlanted } from "./planted.js";

/** `current` is the run that is about to start, and `trees` are the killed one's. */
export function searchAfterKill(
  helper: HelperBinary,
  current: StartedRun,
  trees: string[],
  { startedAt, protectedPaths, secretPaths }: Unsearched,
): Promise<Findings> {
  const { settings, data, roots } = current.baseline.site;
  const [workspace = current.workspace] = trees;
  const gitDirectory = trees.find((tree) => tree === roots.gitDirectory);
  const added = roots.added?.filter(({ path }) => trees.includes(path)) ?? [];
  const site = new Site(settings, data, { workspace, gitDirectory, added, outerCheckouts: [], allowlist: trees });
  const holesAt = (paths: string[], kind: KnownHole["kind"]): KnownHole[] =>
    paths.map((path) => ({ path, kind, rule: "startup-file", source: path }));
  const holes = new Holes([...holesAt(protectedPaths, "protected"), ...holesAt(secretPaths, "secret")]);
  const start = new Date(startedAt);
  const known = [...current.baseline.git].filter(
    ([path]) => isWithinAny(path, trees) && holes.around(`${path}/config`),
  );
  const git = new Map(known.map(([path, state]) => [path, olderPart(state, start.getTime())]));
  const baseline = { ...current.baseline, site, holes, git, ignores: [], treeInodes: new Map(), watched: new Map() };
  const run: StartedRun = { ...current, workspace, startedAt: start, baseline };
  return withHelper(helper, (session) => {
    session.addNames(namePatterns(data));
    return findPlanted(run, { git: new GitAfterRun(run, []), session, knowsPast: false });
  });
}

function olderPart(state: GitBefore, startMs: number): GitBefore {
  // The name stays, so that a part which the run has damaged counts as one that was there.
  const real = [...state.files].filter(([name]) => !name.startsWith(STORED_REF));
  const files = new Map(
    real.map(([name, file]) => [name, file.changedMs < startMs ? file : { ...file, stamp: "", links: 1 }]),
  );
  const contents = new Map([...state.contents].filter(([name]) => files.get(name)?.stamp));
  return { ...state, files, contents };
}
