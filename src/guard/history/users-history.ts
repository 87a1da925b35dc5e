import { objectId, type Version } from "../files/versions.js";
import type { RunsWork } from "../stored/history.js";
import type { RefsBeforeRun } from "../stored/kinds.js";
import { ABSENT, Ancestry, idsIn, type CheckedObjects } from "./objects.js";

/** What git has stored under one name, in an index or a commit. */
export interface Entry {
  /** Relative to the checkout. */
  name: string;
  mode: string;
  id: string;
}

/** The newest commits that change a path are looked at, and the oldest of all. */
const COMMITS_PER_PATH = 1000;
/** Of a longer list, the entries at the other paths count as a run's. */
const MOST_PATHS = 100;

/** The history that the refs led to before the run and that a forge has vouched for, less all that any run brought in. */
export class UsersHistory {
  readonly #objects: CheckedObjects;
  readonly #shallow: string;
  readonly #byRuns: RunsWork;
  readonly #tips: string[];
  /** For each path, commits among which are those that change it. */
  readonly #candidates = new Map<string, string[]>();
  #ancestry: Ancestry | undefined;
  /** A partial clone may have only the trees that were checked out, so that no commit can be compared with its parents. */
  #lacksTrees = false;

  constructor(objects: CheckedObjects, before: RefsBeforeRun, byRuns: RunsWork) {
    this.#objects = objects;
    this.#shallow = before.shallow;
    this.#byRuns = byRuns;
    // With a damaged record, any commit may be a run's.
    // probe damaged-history-trusts-nothing: false
    const isUnknown = byRuns.damaged.length > 0;
    this.#tips = isUnknown ? [] : [...new Set([...idsIn(before.named), ...byRuns.forgeTips])];
  }

  /** Whether a commit of the user's gave the path this version. One that only inherits it may stand on a run's. */
  async has(path: string, version: Version | undefined): Promise<boolean> {
    if (!version) return this.#has(path, ABSENT);
    const id = objectId("blob", version.content, this.#tips[0]?.length ?? 40);
    return this.#hasEntry({ name: path, mode: version.executable ? "100755" : "100644", id });
  }

  /** Those of the entries that a commit of the user's gave their path. */
  async among<Each extends Entry>(entries: Each[]): Promise<Set<Each>> {
    const paths = [...new Set(entries.map(({ name }) => name))].slice(0, MOST_PATHS);
    await this.#lookUp(paths);
    const found = new Set<Each>();
    for (const entry of entries.filter(({ name }) => paths.includes(name))) {
      if (await this.#hasEntry(entry)) found.add(entry);
    }
    return found;
  }

  async #hasEntry({ name, mode, id }: Entry): Promise<boolean> {
    // probe staged-blobs-are-not-the-users: remove
    if (this.#byRuns.blobs.has(id)) return false;
    return this.#has(name, `${mode} ${id}`);
  }

  async #has(path: string, entry: string): Promise<boolean> {
    await this.#lookUp([path]);
    for (const commit of this.#candidates.get(path) ?? []) {
      const isOrigin = this.#lacksTrees
        ? await this.#holdsWithoutRuns(commit, path, entry)
        : this.#introduces(commit, path, entry);
      if (!isOrigin) continue;
      const proven = await this.#ancestry?.proven([commit]);
      if (proven?.includes(commit)) return true;
    }
    return false;
  }

  #introduces(commit: string, path: string, entry: string): boolean {
    const objects = this.#objects;
    if (objects.entryAt(commit, path) !== entry) return false;
    if (this.#shallow.includes(commit)) return true;
    const inParents = (objects.commit(commit)?.parents ?? []).map((parent) => objects.entryAt(parent, path));
    return inParents.every((other) => other !== undefined && other !== entry);
  }

  /** Whether the commit has the entry, and stands on no commit of a run's from which it could have inherited that. */
  async #holdsWithoutRuns(commit: string, path: string, entry: string): Promise<boolean> {
    const objects = this.#objects;
    if (objects.entryAt(commit, path) !== entry) return false;
    if (this.#byRuns.commits.size === 0) return true;
    await objects.load(await objects.revList([commit]));
    const ancestors = new Set([commit]);
    for (const id of ancestors) {
      const parents = objects.commit(id)?.parents;
      // probe treeless-history-excludes-runs: !parents
      if (!parents || this.#byRuns.commits.has(id)) return false;
      if (!this.#shallow.includes(id)) for (const parent of parents) ancestors.add(parent);
    }
    return true;
  }

  /** The tips whose trees are there. */
  async #tipsWithTrees(): Promise<string[]> {
    const objects = this.#objects;
    const listed = await objects.revList(
      this.#tips,
      "--no-walk",
      "--objects",
      "--filter=tree:1",
      "--missing=allow-any",
    );
    const present = new Set(idsIn(listed.join()));
    await objects.load(this.#tips.filter((id) => present.has(id)));
    return this.#tips.filter((id) => present.has(objects.commit(id)?.tree ?? ""));
  }

  /** Finds the commits that change these paths, and loads them and their parents down to each path's directory. */
  async #lookUp(asked: string[]): Promise<void> {
    const paths = asked.filter((path) => !this.#candidates.has(path) && !path.includes("\n"));
    if (paths.length === 0 || this.#tips.length === 0) return;
    const objects = this.#objects;
    this.#ancestry ??= await Ancestry.of(objects, this.#tips, this.#byRuns.unverified);
    const options = [`-${COMMITS_PER_PATH}`, "--full-history", "--", ...paths];
    const changing = await objects.revList(this.#tips, ...options).catch((error: unknown) => {
      if (!objects.isPartialClone) throw error;
      this.#lacksTrees = true;
    });
    const found = changing ? [...changing, ...this.#ancestry.roots] : await this.#tipsWithTrees();
    // probe brought-commits-are-not-the-users: new Set()
    const byRuns = this.#byRuns.commits;
    const commits = found.filter((id) => !byRuns.has(id));
    const directories = [...new Set(paths.flatMap(directoriesAbove))];
    const objectsOf = (id: string): string[] => [id, ...directories.map((directory) => `${id}:${directory}`)];
    const compared = changing ? commits.flatMap((id) => [id, `${id}^1`, `${id}^2`]) : commits;
    await objects.load(compared.flatMap(objectsOf));
    for (const path of paths) this.#candidates.set(path, commits);
  }
}

/** "a/b/c" gives "", "a" and "a/b". */
function directoriesAbove(path: string): string[] {
  const names = path.split("/");
  return names.map((_, depth) => names.slice(0, depth).join("/"));
}
