import { isWithinAny } from "../../core/base/paths.js";
import { readIndexEntries } from "../../core/git/index-file.js";
import type { StartedRun } from "../baseline/baseline.js";
import { contentOf, namesCommits, type GitState } from "../baseline/git-state.js";
import { modeOf } from "../files/index.js";
import { objectId, versionAt } from "../files/versions.js";
import type { RunsWork } from "../stored/history.js";
import type { HistoryRecord, RefsBeforeRun } from "../stored/kinds.js";
import { refsIn, type Marker } from "./markers.js";
import { CheckedObjects } from "./objects.js";
import { findRunCommits, type Directory, type RunCommits } from "./run-commits.js";
import { UsersHistory, type Entry } from "./users-history.js";

const NO_WORK: RunsWork = { commits: new Set(), unverified: new Set(), blobs: new Set(), forgeTips: [], damaged: [] };

/** One repository's history after a run. Whoever asks first has it worked out, and the answer is kept. */
export class RepositoryHistory {
  readonly #run: StartedRun;
  readonly #objects: CheckedObjects;
  readonly #directories: Directory[];
  readonly #refs: RefsBeforeRun;
  readonly #byRuns: RunsWork;
  /** Whether all that is not on record is this run's doing. */
  readonly #isAlone: boolean;
  #commits: Promise<RunCommits> | undefined;
  #users: UsersHistory | undefined;

  /** A repository that the run made below its workspace's top has no marker. */
  constructor(run: StartedRun, common: string, marker: Marker | undefined, stateOf: (directory: string) => GitState) {
    const { git, site } = run.baseline;
    const known = [...git.values()].filter((each) => each.common === common);
    const isWritable = isWithinAny(common, [run.workspace, ...site.trees]);
    const worktrees = isWritable
      ? stateOf(common).nested.filter((path) => path.startsWith(`${common}/worktrees/`))
      : [];
    const paths = new Set([...(isWritable ? [common] : []), ...worktrees, ...known.map(({ directory }) => directory)]);
    this.#run = run;
    this.#objects = new CheckedObjects(run, common);
    this.#directories = [...paths].map((path) => ({ before: git.get(path), after: stateOf(path) }));
    this.#byRuns = marker?.store.read() ?? NO_WORK;
    const isDamaged = this.#byRuns.damaged.length > 0;
    this.#isAlone = !isDamaged && !marker?.earlier.length;
    // Any commit may have been in a damaged record, so all count as new.
    // probe damaged-history-is-made-up-for: marker?.refs ?? refsIn(known)
    this.#refs = isDamaged ? refsIn([]) : (marker?.refs ?? refsIn(known));
  }

  runCommits(): Promise<RunCommits> {
    const since = { refs: this.#refs, isThisRun: this.#isAlone };
    this.#commits ??= findRunCommits(this.#objects, this.#directories, since, this.#byRuns);
    return this.#commits;
  }

  users(): UsersHistory {
    this.#users ??= new UsersHistory(this.#objects, this.#refs, this.#byRuns);
    return this.#users;
  }

  /** What the record of the runs' work lacks. */
  async additions(): Promise<Partial<HistoryRecord>> {
    for (const directory of this.#directories) this.#requireReadable(directory);
    const { all, unverified } = await this.runCommits();
    const staged = this.#directories.flatMap((directory) => this.#stagedIn(directory));
    const usersOwn = await this.users().among(staged);
    const blobs = staged.filter((entry) => !usersOwn.has(entry)).map(({ id }) => id);
    return { commits: all, unverified, blobs, madeUpFor: this.#byRuns.damaged };
  }

  /** git also takes a ref from a link, and the commits behind one would go unrecorded. */
  #requireReadable({ before, after }: Directory): void {
    if (!after.whole) throw new Error(`${after.directory} cannot be searched whole.`);
    for (const [name, { type, stamp }] of after.files) {
      const isUsers = this.#isAlone && before?.files.get(name)?.stamp === stamp;
      if (type === "file" || type === "directory" || isUsers) continue;
      // probe linked-refs-stop-the-record: remove
      if (namesCommits(name)) throw new Error(`${after.directory}/${name} cannot be read.`);
    }
  }

  /** What runs left in an index for a protected path, where the file has something else. */
  #stagedIn({ before, after }: Directory): Entry[] {
    const { workspace, baseline } = this.#run;
    const checkout = before?.checkout ?? (after.directory === `${workspace}/.git` ? workspace : undefined);
    const oldIndex = this.#isAlone ? before?.contents.get("index") : undefined;
    const index = contentOf(after, "index");
    if (!checkout || !index || oldIndex?.equals(index)) return [];
    const oldEntries = oldIndex && readIndexEntries(oldIndex, (name) => before?.contents.get(name));
    const old = new Set(oldEntries?.map(({ id, rawName }) => `${id} ${rawName}`));
    return (readIndexEntries(index, (name) => contentOf(after, name)) ?? [])
      .filter(({ id, rawName }) => !old.has(`${id} ${rawName}`))
      .map((entry) => ({ name: entry.name, mode: modeOf(entry), id: entry.id }))
      .filter(({ name }) => baseline.holes.around(`${checkout}/${name}`)?.kind === "protected")
      .filter(({ name, id }) => !hasContent(`${checkout}/${name}`, id));
  }
}

function hasContent(path: string, id: string): boolean {
  const version = versionAt(path);
  return version !== undefined && objectId("blob", version.content, id.length) === id;
}
