import type { Garbage } from "../contract/changes.js";
import type { Schema } from "./schema.js";

/** One row of the table of what lies in `stateDir`. The core's rows are in `kinds.ts`, and a feature's in its own folder. */
export interface Kind {
  /** What `gc` calls it. */
  name: string;
  /** In `stateDir`: a directory of entries, or without a `key` one file. */
  path: string;
  /** The names of its entries. */
  key?: RegExp;
  /** How long an entry is kept, in words. */
  lifetime: string;
  sweep: Sweeper;
}

/** A kind whose files are read and written through `Records`. */
export interface RecordKind<Value> extends Kind {
  schema: Schema<Value>;
  /** A record outlasts a power cut. */
  durable?: boolean;
  /**
   * A damaged record is set aside, and then counts as missing. Where that would widen trust, either the read fails
   * (`refuse`), or the most cautious value takes the record's place (`assume`).
   */
  whenDamaged?: "refuse" | { assume: Value };
}

/** Finds `gc`'s work for one kind. */
export type Sweeper = (context: GcContext, kind: Kind) => Chore[] | Promise<Chore[]>;

export interface GcContext {
  stateDir: string;
  dryRun: boolean;
  /** For a sweeper that has waited long for a lock. */
  onWait?: ((message: string) => void) | undefined;
  /** Asked afresh each time, since a run may start meanwhile. */
  liveRuns(): { id: string; workspace: string }[];
  /** Every workspace that the audit log knows, with the time of its last run in milliseconds. */
  loggedWorkspaces(): Promise<Map<string, number>>;
}

/** One piece of work for `gc`. `collect` returns what it removed, or with `dryRun` would remove. */
export interface Chore {
  path: string;
  collect(): Promise<Omit<Garbage, "kind">[]>;
}

/** The path of a kind, or of something in it. */
export function statePath(stateDir: string, kind: Pick<Kind, "path">, ...names: string[]): string {
  return [stateDir, kind.path, ...names].join("/");
}
