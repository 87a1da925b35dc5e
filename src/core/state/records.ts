import { rmSync } from "node:fs";
import { errnoOf, ignoring, messageOf } from "../base/errors.js";
import { nameOf, parentOf } from "../base/paths.js";
import { CageError } from "../contract/errors.js";
import { DRAFT_NAME, publishOnce, replaceFile } from "../fs/replace.js";
import { readRegular, type Unread } from "../fs/read.js";
import { setAside } from "./damaged.js";
import { clearWay, isWayBlocked, keysOf, makeStateDirectory, namesInState } from "./directories.js";
import { statePath, type RecordKind } from "./kind.js";

/** The most that one read gives. */
const LARGEST_RECORD = 2 ** 31 - 4096;

/**
 * The records of one kind. A name is a path within the kind's directory, such as `KEY` or `KEY/terms.json`, and is left
 * out for a kind that is one file. Damage never makes a call fail, unless the kind says `refuse`. A failing disk does.
 */
export class Records<Value> {
  readonly #stateDir: string;
  readonly #kind: RecordKind<Value>;

  constructor(stateDir: string, kind: RecordKind<Value>) {
    this.#stateDir = stateDir;
    this.#kind = kind;
  }

  path(name?: string): string {
    return name === undefined ? statePath(this.#stateDir, this.#kind) : statePath(this.#stateDir, this.#kind, name);
  }

  keys(): string[] {
    return keysOf(this.#stateDir, this.#kind);
  }

  /** The names inside an entry that is a directory, without drafts. */
  namesIn(name: string): string[] {
    return namesInState(this.#stateDir, this.path(name)).filter((each) => !DRAFT_NAME.test(each));
  }

  all(): Value[] {
    return this.keys()
      .map((key) => this.read(key))
      .filter((value) => value !== undefined);
  }

  /** Undefined if there is none. */
  read(name?: string): Value | undefined {
    const { value, damage } = this.examine(name);
    return damage === undefined ? value : this.#damaged(name, damage);
  }

  /** Leaves a damaged record where it is, for a caller who must make up for it before it calls `setAside`. */
  examine(name?: string): { value?: Value; damage?: string } {
    const file = readRegular({ path: this.path(name), links: "follow" }, { maxBytes: LARGEST_RECORD });
    if (file.problem) return this.#withoutBytes(this.path(name), file);
    const value = this.#parse(file.bytes);
    if (value !== undefined) return { value };
    return { damage: file.bytes.length === 0 ? "it is empty" : "its content is not what runcage wrote" };
  }

  /** The next report tells of it. */
  setAside(name: string | undefined, damage: string): void {
    setAside(this.#stateDir, this.path(name), damage);
  }

  /** A reader sees the old record or the new one. */
  write(name: string | undefined, value: Value): void {
    const { schema, durable } = this.#kind;
    this.#put(name, (directory, file) => replaceFile(directory, file, schema.print(value), { durable }));
  }

  /** Writes a record unless there is one. Of several writers the first wins, and gets true. */
  publish(name: string | undefined, value: Value): boolean {
    return this.#put(name, (directory, file) => publishOnce(directory, file, this.#kind.schema.print(value)));
  }

  remove(name?: string): void {
    ignoring(["ENOTDIR"], () => rmSync(this.path(name), { force: true, recursive: true }));
  }

  #parse(bytes: Buffer): Value | undefined {
    try {
      return this.#kind.schema.parse(bytes);
    } catch {
      return undefined;
    }
  }

  #withoutBytes(path: string, { problem, cause }: Unread): { damage?: string } {
    if (problem === "missing") return {};
    if (isWayBlocked(cause) && !this.#kind.whenDamaged && clearWay(this.#stateDir, parentOf(path))) return {};
    if (problem === "too-large") return { damage: "it is larger than any record" };
    if (problem !== "unreadable" || errnoOf(cause) === "ELOOP") return { damage: "it is no regular file" };
    if (errnoOf(cause) === "EACCES") return { damage: "it may not be read" };
    // A lack of descriptors or a failing disk says nothing about the record.
    throw unavailable(`${path} cannot be read: ${messageOf(cause)}`, cause);
  }

  #damaged(name: string | undefined, why: string): Value | undefined {
    const path = this.path(name);
    const { whenDamaged } = this.#kind;
    // probe damaged-record-refused: false
    if (whenDamaged === "refuse") {
      const message = `${path} is damaged: ${why}. Restore it, or move it away to go on without it.`;
      throw new CageError("STATE_UNAVAILABLE", message);
    }
    try {
      setAside(this.#stateDir, path, why, whenDamaged !== undefined);
      if (whenDamaged) this.write(name, whenDamaged.assume);
    } catch (cause) {
      throw unavailable(`${path} is damaged (${why}), and cannot be set aside: ${messageOf(cause)}`, cause);
    }
    return whenDamaged?.assume;
  }

  /** The directory is made, and damage cleared away, only if the first try shows the need. */
  #put<Result>(name: string | undefined, put: (directory: string, file: string) => Result): Result {
    const path = this.path(name);
    try {
      return put(parentOf(path), nameOf(path));
    } catch (error) {
      if (errnoOf(error) === "EISDIR") setAside(this.#stateDir, path, "it is no regular file");
      else if (errnoOf(error) === "ENOENT" || isWayBlocked(error)) makeStateDirectory(this.#stateDir, parentOf(path));
      else throw error;
      return put(parentOf(path), nameOf(path));
    }
  }
}

function unavailable(what: string, cause: unknown): CageError {
  return new CageError("STATE_UNAVAILABLE", `${what}. Check stateDir, and run as its owner.`, { cause });
}
