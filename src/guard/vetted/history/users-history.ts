import { objectId, type Version } from "../files.js";
import type { VettedRun } from "../run.js";
import { Ancestry } from "./ancestry.js";
import type { Brought } from "./brought.js";
import type { Marker } from "./markers.js";
import { idsIn, Repository } from "./repository.js";

/** The newest commits that change a path are looked at, and the oldest of all. */
const COMMITS_PER_PATH = 1000;

/** The history that the refs led to before the run, less all that any run has brought in. */
export class UsersHistory {
  readonly #repository: Repository;
  readonly #brought: Brought;
  readonly #tips: string[];
  readonly #changing = new Map<string, string[]>();
  #ancestry: Ancestry | undefined;

  constructor(
    run: VettedRun,
    private readonly marker: Marker,
    brought: Brought,
  ) {
    this.#repository = new Repository(run, marker.common);
    this.#brought = brought;
    this.#tips = idsIn(marker.before.named);
  }

  /** Whether a commit of the user's gave the path this version. One that only inherits it may stand on a run's. */
  async has(path: string, version: Version | undefined): Promise<boolean> {
    const idLength = this.#tips[0]?.length ?? 40;
    return this.hasBlob(path, version && { ...version, id: objectId("blob", version.content, idLength) });
  }

  /** The same by the content's id. */
  async hasBlob(path: string, blob: { id: string; executable: boolean } | undefined): Promise<boolean> {
    if (this.#tips.length === 0 || path.includes("\n") || (blob && this.#brought.blob.has(blob.id))) return false;
    const entry = blob ? `${blob.executable ? "100755" : "100644"} ${blob.id}` : "absent";
    this.#ancestry ??= await Ancestry.of(this.#repository, this.#tips, this.#brought.barrier);
    for (const commit of await this.#commitsChanging(path, this.#ancestry)) {
      if (this.#introduces(commit, path, entry) && (await this.#ancestry.proven([commit])).length > 0) return true;
    }
    return false;
  }

  /** Whether any commit or stash has this content now, by git's word. It is no reason to install anything. */
  async isStored(path: string, { content }: Version): Promise<boolean> {
    const id = objectId("blob", content, this.#tips[0]?.length ?? 40);
    const args = ["log", "--all", "--full-history", "-m", "-1", "--format=%H", `--find-object=${id}`, "--", path];
    return (await this.#repository.git(args, [])).length > 0;
  }

  #introduces(commit: string, path: string, entry: string): boolean {
    const repository = this.#repository;
    if (repository.entryAt(commit, path) !== entry) return false;
    if (this.marker.before.shallow.includes(commit)) return true;
    const inParents = (repository.commit(commit)?.parents ?? []).map((parent) => repository.entryAt(parent, path));
    return inParents.every((other) => other !== undefined && other !== entry);
  }

  async #commitsChanging(path: string, { roots }: Ancestry): Promise<string[]> {
    const known = this.#changing.get(path);
    if (known) return known;
    const repository = this.#repository;
    const changing = await repository.revList(this.#tips, `-${COMMITS_PER_PATH}`, "--full-history", "--", path);
    const commits = [...changing, ...roots].filter((id) => !this.#brought.commit.has(id));
    const directories = path.split("/").map((_, depth, names) => names.slice(0, depth).join("/"));
    const objectsOf = (id: string): string[] => [id, ...directories.map((directory) => `${id}:${directory}`)];
    await repository.load(commits.flatMap((id) => [id, `${id}^1`, `${id}^2`].flatMap(objectsOf)));
    this.#changing.set(path, commits);
    return commits;
  }
}
