// The refs of a repository as a snapshot has them. git cannot be asked, since it would need the objects of that moment.
import { decodeName } from "../../../core/base/names.js";
import { childOf } from "../../../core/base/paths.js";
import { parsePackedRefs, RefFiles } from "../../../core/git/ref-files.js";
import type { Refs, StashEntry } from "../../../core/git/refs.js";
import { isSavedDirectory, type Entry, type Snapshot } from "../store/entry.js";
import type { Trees } from "../store/trees.js";
import { ownDirectory } from "./layout.js";
import { readReftable, type Reftable } from "./reftable.js";

export const STASH = "refs/stash";

const LOG_LINE = /^[0-9a-f]{40,64} ([0-9a-f]{40,64}) [^\t]*\t?(.*)$/s;
const PACKED_LINE = /^(?:#.*|\^[0-9a-f]{40,64}|[0-9a-f]{40,64} refs\/\S+|)$/;
/** As git-check-ref-format(1) has it. */
const BAD_NAME = /[^!-~\x80-\uffff]|[~^:?*[\\]|\.\.|@\{|\/\.|\.$/;
/** In a reftable these are refs. They only tell of the last command. */
const NOTES = ["ORIG_HEAD", "AUTO_MERGE"];

export class SavedRefs {
  readonly values: Refs = new Map();
  /** The ids of the linked worktrees. */
  readonly worktrees: string[];
  readonly isReftable: boolean;
  /** By the worktree's id, which is undefined for the main one. */
  readonly tables = new Map<string | undefined, Reftable>();
  /** The files that are missing, or hold what git would not have written. */
  readonly flaws: string[] = [];
  /** Whether git, in changing a ref, might write through a link. */
  hasLinks = false;
  readonly #trees: Trees;
  readonly #snapshot: Snapshot;

  constructor(
    trees: Trees,
    snapshot: Snapshot,
    readonly repository: string,
  ) {
    this.#trees = trees;
    this.#snapshot = snapshot;
    const all = [...trees.list(this.#entry("worktrees")).keys()];
    this.worktrees = all.filter((id) => this.#entry(`worktrees/${id}/HEAD`));
    this.isReftable = this.#entry("reftable") !== undefined;
    this.flaws.push(...["objects", "refs"].filter((name) => !isSavedDirectory(this.#entry(name))));
    for (const worktree of [undefined, ...this.worktrees]) this.#read(worktree);
  }

  /** Whether all that differs between the two is what git's own commands make. */
  isAsSoundAs(other: SavedRefs): boolean {
    return this.isReftable === other.isReftable && this.flaws.join("\0") === other.flaws.join("\0");
  }

  /** A ref's log, oldest first. */
  log(name: string): StashEntry[] {
    const table = this.tables.get(undefined);
    if (table) return table.logs.filter((record) => record.name === name);
    return this.logLines(name).flatMap((line) => {
      const [, id, message = ""] = LOG_LINE.exec(line) ?? [];
      return id ? { id, message } : [];
    });
  }

  logLines(name: string): string[] {
    return this.text(`logs/${name}`).split("\n").filter(Boolean);
  }

  stash(): StashEntry[] {
    return this.values.has(STASH) ? this.log(STASH).map(({ id, message }) => ({ id, message })) : [];
  }

  isLoose(name: string): boolean {
    return this.#entry(name)?.type === "file";
  }

  /** Of a file in the git directory. Empty if there is none. */
  text(name: string): string {
    return decodeName(this.#bytes(name) ?? Buffer.alloc(0));
  }

  #read(worktree: string | undefined): void {
    const prefix = `${ownDirectory(this.repository, worktree)}/`.slice(this.repository.length + 1);
    const names = ["HEAD", "packed-refs", "refs", "reftable", "logs"].flatMap((top) => this.#filesAt(prefix + top));
    const files = new RefFiles((name) => this.#bytes(name));
    if (!this.isLoose(`${prefix}HEAD`) || !files.value(`${prefix}HEAD`)) this.flaws.push(`${prefix}HEAD`);
    if (this.isReftable) return this.#readTables(worktree, prefix);
    if (worktree === undefined) this.#readPacked();
    const isRef = (name: string): boolean => name === `${prefix}HEAD` || name.startsWith(`${prefix}refs/`);
    for (const name of names.filter((each) => isRef(each) && !each.endsWith(".lock"))) {
      const value = files.value(name);
      if (value === undefined || BAD_NAME.test(name.slice(prefix.length))) this.flaws.push(name);
      else this.values.set(name, value);
    }
    if (worktree === undefined && this.log(STASH).length < this.logLines(STASH).length)
      this.flaws.push(`logs/${STASH}`);
  }

  #readPacked(): void {
    const lines = this.text("packed-refs").split("\n");
    if (lines.at(-1) !== "" || !lines.every((line) => PACKED_LINE.test(line))) this.flaws.push("packed-refs");
    for (const [name, id] of parsePackedRefs(this.#bytes("packed-refs"))) {
      if (BAD_NAME.test(name)) this.flaws.push(name);
      else this.values.set(name, id);
    }
  }

  #readTables(worktree: string | undefined, prefix: string): void {
    const names = this.text(`${prefix}reftable/tables.list`).split("\n").filter(Boolean);
    const table = readReftable(names.map((name) => this.#bytes(`${prefix}reftable/${name}`) ?? Buffer.alloc(0)));
    if (!table?.refs.get("HEAD")?.value) this.flaws.push(`${prefix}reftable`);
    if (!table) return;
    this.tables.set(worktree, table);
    for (const [name, { value }] of table.refs) {
      if (value !== undefined && !NOTES.includes(name)) this.values.set(prefix + name, value);
    }
  }

  /** The regular files at a name in the git directory, and beneath it. */
  #filesAt(top: string): string[] {
    const files: string[] = [];
    const pending = [{ name: top, entry: this.#entry(top) }];
    for (const { name, entry } of pending) {
      if (!entry) continue;
      if (entry.leftOut) this.flaws.push(name);
      else if (entry.type === "file") files.push(name);
      else if (entry.type !== "directory") this.hasLinks = true;
      for (const child of this.#trees.list(entry).values())
        pending.push({ name: `${name}/${child.name}`, entry: child });
    }
    return files;
  }

  #entry(name: string): Entry | undefined {
    return this.#trees.at(this.#snapshot, childOf(this.repository, name));
  }

  #bytes(name: string): Buffer | undefined {
    return this.#trees.bytes(this.#entry(name));
  }
}
