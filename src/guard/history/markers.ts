// Which commits are the user's own is worked out from what the refs named before a run, and after it. The first half is
// written down before the command starts, so that it outlasts a run that is killed.
import type { GitBefore, StartedRun } from "../baseline/baseline.js";
import { namesCommits } from "../baseline/git-state.js";
import { HistoryStore } from "../stored/history.js";
import type { RefsBeforeRun } from "../stored/kinds.js";

/** Says that a run may be changing a repository. It is removed once all that the run brought in is on record. */
export interface Marker {
  /** The repository's own git directory. */
  common: string;
  /** That directory and those of its linked worktrees. Empty if there is no repository yet. */
  directories: GitBefore[];
  store: HistoryStore;
  refs: RefsBeforeRun;
  /** The runs whose markers were there already. Each is live, or was never seen to end. */
  earlier: string[];
}

/** One for each repository that the run can write, or make at its workspace's top. */
export function placeMarkers({ id, stateDir, baseline: { site, git, holes } }: StartedRun): Marker[] {
  const known = [...git.values()];
  const commons = new Set(known.map(({ common }) => common).filter((common) => git.has(common)));
  const dotGit = `${site.roots.workspace}/.git`;
  if (site.roots.workspace && !holes.around(dotGit) && !site.disk.stat(dotGit)) commons.add(dotGit);
  return [...commons].map((common) => {
    const directories = known.filter((each) => each.common === common);
    const store = new HistoryStore(stateDir, common);
    const earlier = store.markers();
    // The refs may hold another run's work by now, so its view of the past is taken over.
    // probe killed-runs-leave-markers: undefined
    const earlierRefs = [...earlier.values()].at(0);
    const refs = earlierRefs ?? refsIn(directories);
    store.placeMarker(id, refs);
    return { common, directories, store, refs, earlier: [...earlier.keys()] };
  });
}

export function refsIn(directories: GitBefore[]): RefsBeforeRun {
  const contents = directories.flatMap((each) => [...each.contents]);
  const textOf = (isWanted: (name: string) => boolean): string =>
    contents.flatMap(([name, content]) => (isWanted(name) ? content.toString("latin1") : [])).join("\n");
  return { named: textOf(namesCommits), shallow: textOf((name) => name === "shallow") };
}
