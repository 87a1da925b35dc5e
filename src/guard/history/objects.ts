// A run can write every object file, and git seldom checks a hash. So git only finds what to look at, and nothing
// counts that was not read from an object whose content gives its id.
import { encodeName } from "../../core/base/names.js";
import type { GitObject, GitRepository } from "../../core/git/repository.js";
import { Disk } from "../../core/policy/disk.js";
import { readGitConfig } from "../../core/policy/git/config.js";
import { openGitDirectory } from "../../core/policy/git/open.js";
import type { StartedRun } from "../baseline/baseline.js";
import { MIB, objectId } from "../files/versions.js";

interface Commit {
  tree: string;
  parents: string[];
}

/** What `entryAt` gives for a path that a commit does not have. */
export const ABSENT = "absent";
const DIRECTORY = "40000 ";
const OBJECT_ID = /(?<![0-9a-f])(?:[0-9a-f]{64}|[0-9a-f]{40})/gi;

/** Every whole id in a text. Files that name commits are read this way, since it misses none however they are spelt. */
export function idsIn(text: string): string[] {
  const ids = (text.match(OBJECT_ID) ?? []).map((id) => id.toLowerCase());
  return [...new Set(ids)].filter((id) => /[^0]/.test(id));
}

/** The objects of one repository, each checked against its hash. */
export class CheckedObjects {
  readonly #objects = new Map<string, GitObject>();

  constructor(
    private readonly run: StartedRun,
    private readonly common: string,
  ) {}

  /** Opened anew each time, since a live run may give the repository other stores to borrow from. */
  get git(): GitRepository {
    const { run, common } = this;
    const view = { disk: new Disk(), homeRoot: run.baseline.site.settings.homeRoot };
    return openGitDirectory(run.runGit, view, { own: common, common }).with({ maxOutputBytes: 256 * MIB });
  }

  get isPartialClone(): boolean {
    const settings = readGitConfig(new Disk(), `${this.common}/config`);
    return settings.some(({ key }) => /^(?:remote\..*\.promisor|extensions\.partialclone)$/.test(key));
  }

  /** By git's word. What is missing is passed over. */
  revList(revisions: string[], ...options: string[]): Promise<string[]> {
    return this.git.lines(["rev-list", "--ignore-missing", "--stdin", ...options], revisions);
  }

  /** The parents of each commit that the revisions lead to, by git's word. */
  async graph(revisions: string[]): Promise<Map<string, string[]>> {
    const lines = await this.revList(revisions, "--parents");
    return new Map(lines.map((line) => line.split(" ")).map(([id = "", ...parents]) => [id, parents]));
  }

  /** Reads objects by any name that git takes, for `commit` and `entryAt`. Gives the id that git has for each name. */
  async load(names: string[]): Promise<Map<string, string>> {
    const wanted = [...new Set(names)].filter((name) => !this.#objects.has(name));
    const ids = new Map(names.filter((name) => this.#objects.has(name)).map((name) => [name, name]));
    const objects = wanted.length > 0 ? await this.git.objects(wanted) : [];
    for (const [at, object] of objects.entries()) {
      if (!object) continue;
      ids.set(wanted[at] as string, object.id);
      // probe objects-are-checked: object.id
      const id = objectId(object.type, object.body, object.id.length);
      this.#objects.set(id, object);
    }
    return ids;
  }

  /** Undefined if it has not been loaded, or is forged. */
  commit(id: string): Commit | undefined {
    const object = this.#objects.get(id);
    const text = object?.type === "commit" ? object.body.toString("latin1") : "";
    const [, tree, parents = ""] = /^tree ([0-9a-f]+)\n((?:parent [0-9a-f]+\n)*)/i.exec(text) ?? [];
    return tree ? { tree: tree.toLowerCase(), parents: idsIn(parents) } : undefined;
  }

  /** "MODE ID", or `ABSENT`. Undefined if an object on the way has not been loaded, or is forged. */
  entryAt(commit: string, path: string): string | undefined {
    let entry: string | undefined = `${DIRECTORY}${this.commit(commit)?.tree}`;
    for (const name of path.split("/")) {
      if (!entry.startsWith(DIRECTORY)) return ABSENT;
      entry = this.#entryIn(entry.slice(DIRECTORY.length), encodeName(name));
      if (entry === undefined) return undefined;
    }
    return entry;
  }

  /** A tree is a list of "MODE NAME", each followed by a NUL and the bytes of an id. */
  #entryIn(tree: string, name: Buffer): string | undefined {
    const object = this.#objects.get(tree);
    if (object?.type !== "tree") return undefined;
    const { body } = object;
    let at = 0;
    while (body.includes(0, at)) {
      const space = body.indexOf(" ", at);
      const nameEnd = body.indexOf(0, at);
      const end = nameEnd + 1 + tree.length / 2;
      if (body.subarray(space + 1, nameEnd).equals(name)) {
        return `${body.toString("latin1", at, space)} ${body.toString("hex", nameEnd + 1, end)}`;
      }
      at = end;
    }
    return ABSENT;
  }
}

/** The commits that some tips lead to, by git's word, with a way to prove it of any one. */
export class Ancestry {
  private constructor(
    private readonly objects: CheckedObjects,
    /** For each commit, its child on the shortest way from a tip; null for a tip. Nearest first. */
    private readonly children: Map<string, string | null>,
    /** Those without a parent. */
    readonly roots: string[],
  ) {}

  /** No way leads through a commit that is to be `avoided`. */
  static async of(objects: CheckedObjects, tips: string[], avoided: Set<string>): Promise<Ancestry> {
    const parentsOf = await objects.graph(tips);
    const children = new Map<string, string | null>(tips.filter((id) => !avoided.has(id)).map((id) => [id, null]));
    for (const id of children.keys()) {
      for (const parent of parentsOf.get(id) ?? []) {
        if (!children.has(parent) && !avoided.has(parent)) children.set(parent, id);
      }
    }
    const roots = [...parentsOf].flatMap(([id, parents]) => (parents.length === 0 ? id : []));
    return new Ancestry(objects, children, roots);
  }

  /** Those of the commits to which a tip leads through objects that are what their ids say. */
  async proven(commits: string[]): Promise<string[]> {
    const ways = commits.filter((id) => this.children.has(id)).map((id) => this.#wayUp(id));
    await this.objects.load(ways.flatMap((way) => way.slice(1)));
    const isSound = (way: string[]): boolean =>
      way.slice(1).every((child, at) => this.objects.commit(child)?.parents.includes(way[at] as string));
    return ways.filter(isSound).map(([id]) => id as string);
  }

  #wayUp(commit: string): string[] {
    const way = [commit];
    for (let child = this.children.get(commit); child; child = this.children.get(child)) way.push(child);
    return way;
  }
}
