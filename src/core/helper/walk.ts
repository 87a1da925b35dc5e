import { constants } from "node:fs";
import type { Identity } from "../contract/plan.js";
import { identityIn, type Message, type Outgoing } from "./wire.js";

/** What a name pattern means to the helper; `native/survey/names.h` explains each. */
export const NAME = {
  secret: 1 << 0,
  secretDirectory: 1 << 1,
  suspect: 1 << 2,
  harmless: 1 << 3,
  reserved: 1 << 4,
  backup: 1 << 5,
  notable: 1 << 6,
  shallow: 1 << 7,
  skipped: 1 << 8,
  skippedInToolchain: 1 << 9,
  routine: 1 << 10,
  dotenv: 1 << 11,
  settings: 1 << 12,
  template: 1 << 13,
  bulk: 1 << 14,
  generated: 1 << 15,
} as const;

/** What a walk reports, in the order of `Mode` in `native/survey/walk.c`. */
const MODES = [
  "names", // Those that match a pattern.
  "names-and-links", // And every symbolic link.
  "toolchain-names", // As `names`, with more directories skipped.
  "links", // Symbolic links, and files with several names.
  "private", // What is not world-readable.
  "twins", // The other hard links of given files.
] as const;

export interface WalkRoot {
  path: string;
  mode: (typeof MODES)[number];
  /** How many levels to read; all by default. */
  levels?: number;
  /** In how many levels small files are reported; none by default. */
  smallLevels?: number;
}

/** A file whose content is worth a look. `native/survey/small.c` says which are. */
export interface SmallFile {
  path: string;
  /** Its name is that of a settings file. */
  isSettings: boolean;
  /** 0 directly in the root. */
  depth: number;
  size: number;
  /** Its ctime. */
  changedMs: number;
  /** Differs once the file has changed. */
  stamp: string;
}

export interface Find<Root extends WalkRoot = WalkRoot> {
  root: Root;
  path: string;
  /** A blind directory is one that could not be read whole. */
  type: "file" | "directory" | "link" | "other" | "blind";
  flags: number;
  identity: Identity;
  links: number;
}

export interface ListedEntry {
  name: string;
  directory: boolean;
  identity: Identity;
  links: number;
}

const TYPES: Record<number, Find["type"]> = {
  [constants.S_IFREG]: "file",
  [constants.S_IFDIR]: "directory",
  [constants.S_IFLNK]: "link",
};

export interface WalkOptions {
  /** Directories not to enter. */
  avoid?: string[];
  /** The files whose other names the mode `twins` looks for. */
  twins?: string[];
  onSmallFile?: (file: SmallFile) => void;
}

export function walkRequest(roots: WalkRoot[], { avoid = [], twins = [] }: WalkOptions): Outgoing[] {
  const request: Outgoing[] = [["walk"]];
  for (const path of avoid) request.push(["avoid", { path }]);
  for (const path of twins) request.push(["twin", { path }]);
  for (const { path, mode, levels = 0, smallLevels: small = 0 } of roots)
    request.push(["root", { path, mode: MODES.indexOf(mode), levels, small }]);
  return request;
}

/** The finds come root by root, and a record `end` closes each root's. */
export function readFinds<Root extends WalkRoot>(
  { records }: Message,
  roots: Root[],
  options: WalkOptions,
): Find<Root>[] {
  const finds: Find<Root>[] = [];
  let at = 0;
  for (const { name, fields } of records) {
    if (name === "end") at++;
    if (name === "small") options.onSmallFile?.(smallFile(fields.path as string, fields.facts as string));
    if (name !== "found" && name !== "blind") continue;
    finds.push({
      root: roots[at] as Root,
      path: fields.path as string,
      type: name === "blind" ? "blind" : (TYPES[Number(fields.mode) & constants.S_IFMT] ?? "other"),
      flags: Number(fields.flags),
      identity: identityIn(fields),
      links: Number(fields.links),
    });
  }
  return finds;
}

function smallFile(path: string, facts: string): SmallFile {
  const [isSettings, depth, size, changedMs, inode] = facts.split(" ");
  return {
    path,
    isSettings: isSettings === "1",
    depth: Number(depth),
    size: Number(size),
    changedMs: Number(changedMs),
    stamp: `${inode} ${changedMs} ${size}`,
  };
}

export function listRequest(paths: string[]): Outgoing[] {
  return [["list"], ...paths.map((path): Outgoing => ["directory", { path }])];
}

/** A record `directory` opens the entries of each path in turn. */
export function readListings({ records }: Message, paths: string[]): Map<string, ListedEntry[]> {
  const listings: ListedEntry[][] = [];
  for (const { name, fields } of records) {
    if (name === "directory") listings.push([]);
    if (name !== "entry") continue;
    listings.at(-1)?.push({
      name: fields.name as string,
      directory: fields.directory === "1",
      identity: identityIn(fields),
      links: Number(fields.links),
    });
  }
  return new Map(paths.map((path, at) => [path, listings[at] ?? []]));
}
