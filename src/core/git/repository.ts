// A repository's config can make git run any program, so git is only ever started on one in a cage. The cage itself is built
// further down, in core/enforce, which hands it in as a `GitRunner`.
import { decodeName, encodeName } from "../base/names.js";
import { CageError } from "../contract/errors.js";

/** What a caged git may touch, and for how long. */
export interface GitCage {
  /** Must lie within `read` or `write` if git is to see anything there. */
  cwd: string;
  /** Real paths, open to git with all beneath them, secrets included. One that is missing is left out; a link is refused. */
  read?: string[];
  /** The same for writing. Modes cannot be changed, so a repository that git makes here gets `core.fileMode = false`. */
  write?: string[];
  /** More variables, such as `GIT_DIR`. None is inherited. */
  env?: Record<string, string>;
  timeoutMs?: number;
  /** For stdout and stderr together. */
  maxOutputBytes?: number;
}

export interface GitCommand extends GitCage {
  args: string[];
  input?: string | Uint8Array | undefined;
}

export interface GitResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

/** Runs git in a cage, with hooks off. Resolves with any exit code, and rejects with `GIT_FAILED` if there is none. */
export type GitRunner = (command: GitCommand) => Promise<GitResult>;

/** A git other than the system's. `files` are the real paths that it needs to start: itself and its libraries. */
export interface GitProgram {
  path: string;
  files: string[];
}

export interface GitObject {
  /** As git reports it. git does not check it against the body, and a run can store any bytes under any id. */
  id: string;
  type: string;
  body: Buffer;
}

const OBJECT_HEADER = /^([0-9a-f]+) ([a-z]+) (\d+)$/;
const QUOTED_LENGTH = 500;

/** git, caged, on one repository. Its answers are to be trusted no more than the files that it reads. */
export class GitRepository {
  readonly #runner: GitRunner;
  readonly #cage: GitCage;

  constructor(runner: GitRunner, cage: GitCage) {
    this.#runner = runner;
    this.#cage = cage;
  }

  /** The same repository with more paths and variables, or with other limits. */
  with(more: Partial<GitCage>): GitRepository {
    const { read = [], write = [], env } = this.#cage;
    return new GitRepository(this.#runner, {
      ...this.#cage,
      ...more,
      read: [...read, ...(more.read ?? [])],
      write: [...write, ...(more.write ?? [])],
      env: { ...env, ...more.env },
    });
  }

  /** Resolves with any exit code. The other methods reject with `GIT_FAILED` unless it is 0. */
  run(args: string[], input?: GitCommand["input"]): Promise<GitResult> {
    return this.#runner({ ...this.#cage, args, input });
  }

  async output(args: string[], input?: GitCommand["input"]): Promise<Buffer> {
    const result = await this.run(args, input);
    if (result.exitCode !== 0) throw this.failure(result);
    return result.stdout;
  }

  /** For a command that reads and prints lines. */
  async lines(args: string[], input: string[] = []): Promise<string[]> {
    return splitRecords(await this.output(args, joinRecords(input, "\n")), "\n");
  }

  /** For a command with `-z`, which reads and prints fields that end in NUL. */
  async fields(args: string[], input: string[] = []): Promise<string[]> {
    return splitRecords(await this.output(args, joinRecords(input, "\0")), "\0");
  }

  /** One answer for each name, such as an id or `HEAD:FILE`. It is undefined if there is no such object. */
  async objects(names: string[]): Promise<(GitObject | undefined)[]> {
    if (names.length === 0) return [];
    // A line break would make two questions of one. No object has the empty name.
    const asked = names.map((name) => (/[\r\n]/.test(name) ? "" : name));
    return parseBatch(await this.output(["cat-file", "--batch"], joinRecords(asked, "\n")));
  }

  /** The error for a command that should not have ended as it did. */
  failure({ exitCode, stderr }: GitResult): CageError {
    const said = JSON.stringify(stderr.trim().slice(0, QUOTED_LENGTH));
    return new CageError("GIT_FAILED", `git ended with status ${exitCode} in ${this.#cage.cwd}, saying ${said}.`);
  }
}

export function joinRecords(records: string[], end: "\n" | "\0"): Buffer {
  return encodeName(records.map((record) => record + end).join(""));
}

export function splitRecords(output: Buffer, end: "\n" | "\0"): string[] {
  return decodeName(output).split(end).slice(0, -1);
}

/** An object is a header, its body and a line break. A missing one is a single line without a size. */
function parseBatch(output: Buffer): (GitObject | undefined)[] {
  const objects: (GitObject | undefined)[] = [];
  let at = 0;
  while (at < output.length) {
    const end = output.indexOf("\n", at);
    if (end < 0) break;
    const [, id, type = "", size] = OBJECT_HEADER.exec(output.toString("latin1", at, end)) ?? [];
    at = end + 1;
    if (id === undefined) {
      objects.push(undefined);
      continue;
    }
    objects.push({ id, type, body: output.subarray(at, at + Number(size)) });
    at += Number(size) + 1;
  }
  return objects;
}
