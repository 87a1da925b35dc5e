import type { Message, Outgoing } from "./wire.js";

export interface StampRequest {
  root: string;
  /** Stamps that were made with different seeds never agree. */
  seed: bigint;
  /** The walk gives up past this many names. */
  mostEntries: number;
  /** A larger file does not count towards `bytes`. */
  largestFile: number;
  /** Not entered, and not counted. */
  avoid: string[];
}

/** `native/survey/stamp.c` says what a stamp is. */
export interface Stamped {
  /** By each directory's path. */
  stamps: Map<string, string>;
  /** The directories that hold a `.git`. */
  checkouts: string[];
  entries: number;
  bytes: number;
}

export function stampRequest({ root, seed, mostEntries, largestFile, avoid }: StampRequest): Outgoing[] {
  return [["stamp", { root, seed, mostEntries, largestFile }], ...avoid.map((path): Outgoing => ["avoid", { path }])];
}

export function readStamps({ records }: Message): Stamped {
  const stamped: Stamped = { stamps: new Map(), checkouts: [], entries: 0, bytes: 0 };
  for (const { name, fields } of records) {
    const { path = "", stamp, entries, bytes } = fields;
    if (stamp) stamped.stamps.set(path, stamp);
    if (name === "checkout") stamped.checkouts.push(path);
    if (name !== "total") continue;
    stamped.entries = Number(entries);
    stamped.bytes = Number(bytes);
  }
  return stamped;
}
