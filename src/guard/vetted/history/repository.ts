// A run can write every object file, and git seldom checks a hash. So git only finds what to look at, and nothing
// counts that was not read from an object whose content gives its id.
import { encodeName } from "../../../core/base/names.js";
import { cagedGitOutput } from "../../../core/enforce/caged-git.js";
import { Disk } from "../../../core/policy/disk.js";
import { reliedOn } from "../../planted/ask-git.js";
import { MIB, objectId } from "../files.js";
import type { VettedRun } from "../run.js";

export interface Commit {
  tree: string;
  parents: string[];
}

const OBJECT_ID = /(?<![0-9a-f])(?:[0-9a-f]{64}|[0-9a-f]{40})/gi;

export function idsIn(text: string): string[] {
  const ids = (text.match(OBJECT_ID) ?? []).map((id) => id.toLowerCase());
  return [...new Set(ids)].filter((id) => /[^0]/.test(id));
}

export class Repository {
  readonly #objects = new Map<string, { type: string; body: Buffer }>();

  constructor(
    private readonly run: VettedRun,
    private readonly common: string,
  ) {}

  /** What is missing is passed over. */
  async revList(revisions: string[], ...options: string[]): Promise<string[]> {
    const output = await this.git(["rev-list", "--ignore-missing", "--stdin", ...options], revisions);
    return output.toString().split("\n").filter(Boolean);
  }

  /** Reads objects by any name that git takes, for `commit` and `entryAt`. */
  async load(names: string[]): Promise<void> {
    const wanted = [...new Set(names)].filter((name) => !this.#objects.has(name));
    if (wanted.length === 0) return;
    const output = await this.git(["cat-file", "--batch"], wanted);
    for (let at = 0, end; (end = output.indexOf("\n", at)) >= 0;) {
      const [, id, type = "", size] = /^([0-9a-f]+) ([a-z]+) (\d+)$/.exec(output.toString("latin1", at, end)) ?? [];
      at = end + 1;
      if (!id) continue;
      const body = output.subarray(at, at + Number(size));
      this.#objects.set(objectId(type, body, id.length), { type, body });
      at += body.length + 1;
    }
  }

  commit(id: string): Commit | undefined {
    const object = this.#objects.get(id);
    const text = object?.type === "commit" ? object.body.toString("latin1") : "";
    const [, tree, parents = ""] = /^tree ([0-9a-f]+)\n((?:parent [0-9a-f]+\n)*)/i.exec(text) ?? [];
    return tree ? { tree: tree.toLowerCase(), parents: idsIn(parents) } : undefined;
  }

  /** "MODE ID", or "absent". Undefined if an object on the way has not been loaded, or is forged. */
  entryAt(commit: string, path: string): string | undefined {
    let entry: string | undefined = `40000 ${this.commit(commit)?.tree}`;
    for (const name of path.split("/")) {
      if (!entry.startsWith("40000 ")) return "absent";
      entry = this.#entryIn(entry.slice("40000 ".length), encodeName(name));
      if (entry === undefined) return undefined;
    }
    return entry;
  }

  async git(args: string[], lines: string[]): Promise<Buffer> {
    const { common, run } = this;
    const { homeRoot, hostEnv } = run.baseline.site.settings;
    return cagedGitOutput({
      args,
      cwd: common,
      read: [common, ...reliedOn({ disk: new Disk(), homeRoot }, common, common)],
      env: { GIT_DIR: common, GIT_LITERAL_PATHSPECS: "1" },
      input: encodeName(lines.map((line) => `${line}\n`).join("")),
      timeoutMs: 20_000,
      maxOutputBytes: 256 * MIB,
      hostEnv,
      helper: run.helper,
    });
  }

  #entryIn(tree: string, name: Buffer): string | undefined {
    const object = this.#objects.get(tree);
    if (object?.type !== "tree") return undefined;
    const { body } = object;
    for (let at = 0, end; (end = body.indexOf(0, at)) >= 0; at = end + 1 + tree.length / 2) {
      const space = body.indexOf(" ", at);
      if (!body.subarray(space + 1, end).equals(name)) continue;
      return `${body.toString("latin1", at, space)} ${body.toString("hex", end + 1, end + 1 + tree.length / 2)}`;
    }
    return "absent";
  }
}
