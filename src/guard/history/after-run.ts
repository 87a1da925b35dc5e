import { endedAmong } from "../../core/audit/live.js";
import { messageOf } from "../../core/base/errors.js";
import { memoized } from "../../core/base/memo.js";
import type { Warning } from "../../core/contract/errors.js";
import type { StartedRun } from "../baseline/baseline.js";
import { changedNames, readGitState, readReftables, type GitState } from "../baseline/git-state.js";
import type { Marker } from "./markers.js";
import type { RepositoryHistory } from "./repository.js";

/** The repositories after a run's last process has ended. Each is read once, for the record and for planted files alike. */
export class GitAfterRun {
  /** Reads each git directory only once, so that every check sees the same state. */
  readonly stateOf: (directory: string) => GitState = memoized(readGitState);
  readonly #histories = new Map<string, RepositoryHistory>();
  readonly #ended: string[];

  constructor(
    private readonly run: StartedRun,
    private readonly markers: Marker[],
  ) {
    // Asked before anything is read, since a run that ends after that may have added more.
    this.#ended = endedRuns(run.stateDir, [...new Set(markers.flatMap(({ earlier }) => earlier))]);
  }

  /** Call first. It takes in the worktrees that the run added, and a repository that it made at its workspace's top. */
  async readReftables(): Promise<void> {
    const { baseline, runGit } = this.run;
    const directories = new Set([...baseline.git.keys(), ...this.markers.map(({ common }) => common)]);
    for (const directory of directories) for (const nested of this.stateOf(directory).nested) directories.add(nested);
    await readReftables([...directories].map(this.stateOf), runGit, baseline.site.settings.homeRoot);
  }

  /** Most runs change no repository, so the code for this is loaded on demand. */
  async historyOf(common: string): Promise<RepositoryHistory> {
    const { RepositoryHistory } = await import("./repository.js");
    const marker = this.markers.find((each) => each.common === common);
    const history = this.#histories.get(common) ?? new RepositoryHistory(this.run, common, marker, this.stateOf);
    this.#histories.set(common, history);
    return history;
  }

  /** Notes what the run brought in, so that no later run takes it for the user's. After a failure, the next run does that. */
  async record(): Promise<Warning[]> {
    const warnings: Warning[] = [];
    for (const marker of this.markers) {
      try {
        if (!this.#isUntouched(marker)) {
          const history = await this.historyOf(marker.common);
          marker.store.add(await history.additions());
        }
        const ended = marker.earlier.filter((id) => this.#ended.includes(id));
        for (const id of [...ended, this.run.id]) marker.store.removeMarker(id);
      } catch (error) {
        const effect =
          "Until a later run records them, no newer commit counts as yours, and its protected files are held";
        const message = `The run's commits in ${marker.common} could not be recorded. ${effect}. ${messageOf(error)}`;
        warnings.push({ code: "HISTORY_UNRECORDED", message });
      }
    }
    return warnings;
  }

  #isUntouched({ common, directories, earlier }: Marker): boolean {
    if (earlier.length > 0) return false;
    if (directories.length === 0) return this.stateOf(common).files.size === 0;
    return directories.every((before) => changedNames(before, this.stateOf(before.directory)).length === 0);
  }
}

function endedRuns(stateDir: string, ids: string[]): string[] {
  try {
    return ids.length > 0 ? endedAmong(stateDir, ids) : [];
  } catch {
    // Their markers stay, and the next run asks again.
    return [];
  }
}
