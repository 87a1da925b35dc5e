// Each checkout has a directory of its own in stateDir. Of what is in it, a run gets only `work` and its HOME.
import { existsSync, mkdirSync, utimesSync } from "node:fs";
import { errnoOf } from "../../core/base/errors.js";
import { CageError, hasCode } from "../../core/contract/errors.js";
import { readBounded } from "../../core/fs/read.js";
import { isObjectId, OBJECT_ID, RefFiles, symbolicTarget } from "../../core/git/ref-files.js";
import type { HelperBinary } from "../../core/helper/binary.js";
import { Disk } from "../../core/policy/disk.js";
import { makeStateDirectory } from "../../core/state/directories.js";
import { leaveAlone } from "../../core/state/gc.js";
import { statePath, type RecordKind } from "../../core/state/kind.js";
import { takeLease, type EndLease } from "../../core/state/lease.js";
import { Records } from "../../core/state/records.js";
import { removeTree } from "../../core/state/remove-tree.js";
import { isString, json, mapOf, text } from "../../core/state/schema.js";
import { notFound } from "./errors.js";

const ID = /^[0-9a-f]{20}$/;
export const ABANDONED_DAYS = 7;

/** A checkout's record is its base commit. It is written last and removed first, so a checkout that has it is whole. */
export const CHECKOUTS: RecordKind<string> = {
  name: "checkout",
  path: "checkouts/v1",
  key: ID,
  lifetime: `${ABANDONED_DAYS} days after its last use`,
  // Sweeping takes git, so sweep.ts supplies the sweeper.
  sweep: leaveAlone,
  schema: text(OBJECT_ID),
};

const POINTERS: RecordKind<Record<string, string>> = {
  ...CHECKOUTS,
  whenDamaged: "refuse",
  schema: json(mapOf(isString)),
};

/** Runs and diffs share a checkout. Whatever rebuilds or removes it needs it to itself. */
type Use = "shared" | "exclusive";

export class StoredCheckout {
  readonly directory: string;
  /** The workspace. */
  readonly work: string;
  /** A bare repository with all that the checkout started from. `diff` and `reset` trust this one alone. */
  readonly base: string;
  /** The index and the objects of what `mark` saw. */
  readonly mark: string;
  /** The kept homes of its runs. */
  readonly homes: string;
  /** A directory whose time of modification is that of the last use. */
  readonly #uses: string;
  readonly #stateDir: string;
  readonly #records: Records<string>;
  readonly #record: string;

  constructor(
    stateDir: string,
    readonly id: string,
    readonly helper?: HelperBinary,
  ) {
    if (!ID.test(id)) throw notFound(id);
    this.directory = statePath(new Disk().trace(stateDir).real, CHECKOUTS, id);
    this.work = `${this.directory}/work`;
    this.base = `${this.directory}/base.git`;
    this.mark = `${this.directory}/mark`;
    this.homes = `${this.directory}/homes`;
    this.#uses = `${this.directory}/uses`;
    this.#stateDir = stateDir;
    this.#records = new Records(stateDir, CHECKOUTS);
    this.#record = `${id}/base-commit`;
  }

  baseCommit(): string {
    const { value, damage } = this.#records.examine(this.#record);
    if (value !== undefined) return value;
    if (damage === undefined) throw notFound(this.id);
    // Without a record, gc would take the checkout for half made, and remove the work in it. The base has the same commit.
    const commit = this.#headOfBase();
    if (!commit) {
      const remedy = `Copy what you need from ${this.work}, and make a new checkout`;
      throw new CageError(
        "STATE_UNAVAILABLE",
        `The record of the checkout ${this.id} is damaged: ${damage}. ${remedy}.`,
      );
    }
    this.#records.setAside(this.#record, damage);
    this.markWhole(commit);
    return commit;
  }

  makeDirectory(): void {
    makeStateDirectory(this.#stateDir, statePath(this.#stateDir, CHECKOUTS, this.id));
  }

  markWhole(baseCommit: string): void {
    this.#records.write(this.#record, baseCommit);
  }

  /** Only a `reset()` that failed or was killed leaves a checkout without one. */
  requireWorkspace(): void {
    if (existsSync(this.work)) return;
    throw new CageError("WORKSPACE_INVALID", `The checkout ${this.id} has lost its files. Reset it.`);
  }

  /** Returns what ends the use, which never throws. A use also ends with its process. */
  async beginUse(use: Use): Promise<EndLease> {
    const end = await this.lease(use);
    this.#noteUse();
    return () => {
      this.#noteUse();
      end();
    };
  }

  async whileUsing<Result>(use: Use, work: () => Result | Promise<Result>): Promise<Result> {
    const end = await this.beginUse(use);
    try {
      return await work();
    } finally {
      end();
    }
  }

  /** It also finishes a removal that was cut short. */
  async dispose(): Promise<void> {
    try {
      await this.whileUsing("exclusive", () => this.remove());
    } catch (error) {
      if (!hasCode(error, "CHECKOUT_NOT_FOUND")) throw error;
    }
  }

  /** The pointers to submodules at the time of the mark. Undefined without a mark. */
  markedPointers(): Map<string, string> | undefined {
    const pointers = new Records(this.#stateDir, POINTERS).read(`${this.id}/mark/pointers`);
    return pointers && new Map(Object.entries(pointers));
  }

  savePointers(pointers: Map<string, string>): void {
    new Records(this.#stateDir, POINTERS).write(`${this.id}/mark/pointers`, Object.fromEntries(pointers));
  }

  isWhole(): boolean {
    return existsSync(this.#records.path(this.#record));
  }

  /** A path whose time of modification is that of the last use. */
  lastUse(): string {
    return existsSync(this.#uses) ? this.#uses : this.directory;
  }

  /** Call with the exclusive lease. */
  async remove(): Promise<void> {
    this.#records.remove(this.#record);
    await removeTree(this.directory);
  }

  /** Unlike a use, this does not keep the checkout from `gc`. */
  async lease(use: Use): Promise<EndLease> {
    // probe checkout-in-use: true
    const shared = use === "shared";
    const cause = shared ? "is being reset, read or removed" : "is in use by a run or another call";
    const busy = (): Error =>
      new CageError("CHECKOUT_BUSY", `The checkout ${this.id} ${cause}. Wait for that to end, and try again.`);
    try {
      // A lease makes a file at a name that is missing. With the dot, it fails instead.
      return await takeLease(`${this.directory}/.`, { shared, waitMs: 0, busy, helper: this.helper });
    } catch (error) {
      throw errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR" ? notFound(this.id) : error;
    }
  }

  #noteUse(): void {
    try {
      if (!existsSync(this.#uses)) mkdirSync(this.#uses);
      utimesSync(this.#uses, new Date(), new Date());
    } catch {
      // The checkout has just been removed, or its disk is full, which must not keep it from being read or removed.
    }
  }

  #headOfBase(): string | undefined {
    const refs = new RefFiles((name, maxBytes) => readBounded(`${this.base}/${name}`, maxBytes));
    const head = refs.value("HEAD");
    const branch = symbolicTarget(head);
    const commit = branch === undefined ? head : refs.value(branch);
    return commit && isObjectId(commit) ? commit : undefined;
  }
}
