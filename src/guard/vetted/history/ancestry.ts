import type { Repository } from "./repository.js";

/** The commits that some tips lead to, by git's word, with a way to prove it of any one. */
export class Ancestry {
  private constructor(
    private readonly repository: Repository,
    /** For each commit, its child on the shortest way from a tip; null for a tip. Nearest first. */
    private readonly children: Map<string, string | null>,
    /** Those without a parent. */
    readonly roots: string[],
  ) {}

  /** No way leads through one of `barriers`. */
  static async of(repository: Repository, tips: string[], barriers: Set<string>): Promise<Ancestry> {
    const lines = (await repository.revList(tips, "--parents")).map((line) => line.split(" "));
    const parentsOf = new Map(lines.map(([id = "", ...parents]) => [id, parents]));
    const children = new Map<string, string | null>(tips.filter((id) => !barriers.has(id)).map((id) => [id, null]));
    for (const id of children.keys()) {
      for (const parent of parentsOf.get(id) ?? []) {
        if (!children.has(parent) && !barriers.has(parent)) children.set(parent, id);
      }
    }
    const roots = [...parentsOf].flatMap(([id, parents]) => (parents.length === 0 ? id : []));
    return new Ancestry(repository, children, roots);
  }

  /** Those of the commits to which a tip leads through objects that are what their ids say. */
  async proven(commits: string[]): Promise<string[]> {
    const ways = commits.filter((id) => this.children.has(id)).map((id) => this.#wayUp(id));
    await this.repository.load(ways.flatMap((way) => way.slice(1)));
    const isSound = (way: string[]): boolean =>
      way.slice(1).every((child, at) => this.repository.commit(child)?.parents.includes(way[at] as string));
    return ways.filter(isSound).map(([id]) => id as string);
  }

  #wayUp(commit: string): string[] {
    const way = [commit];
    for (let child = this.children.get(commit); child; child = this.children.get(child)) way.push(child);
    return way;
  }
}
