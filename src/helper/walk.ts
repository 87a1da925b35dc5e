import { constants } from "node:fs";
import type { Identity } from "../contract/plan.js";
import type { Session } from "./session.js";
import type { Field } from "./wire.js";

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
} as const;

/** Names that match a pattern; symbolic links and files with several names; what is not world-readable; other names of given files. */
const MODES = ["names", "toolchain-names", "links", "private", "twins"] as const;

export interface WalkRoot {
  path: string;
  mode: (typeof MODES)[number];
  /** How many levels to read; all by default. */
  levels?: number;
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
}

const TYPES: Record<number, Find["type"]> = {
  [constants.S_IFREG]: "file",
  [constants.S_IFDIR]: "directory",
  [constants.S_IFLNK]: "link",
};

/** Walks trees in the helper, without following links or entering `avoid`. */
export async function walk<Root extends WalkRoot>(
  session: Session,
  roots: Root[],
  { avoid = [], twins = [] }: { avoid?: string[]; twins?: string[] } = {},
): Promise<Find<Root>[]> {
  if (roots.length === 0) return [];
  const request: Field[] = ["walk"];
  for (const path of avoid) request.push("avoid", path);
  for (const path of twins) request.push("twin", path);
  for (const root of roots) request.push("root", root.path, MODES.indexOf(root.mode), root.levels ?? 0);
  const reply = await session.ask(request);
  const finds: Find<Root>[] = [];
  let at = 0;
  for (const root of roots) {
    for (; at < reply.length && reply[at] !== "end"; at += 7) {
      const type = reply[at] === "blind" ? "blind" : (TYPES[Number(reply[at + 3]) & constants.S_IFMT] ?? "other");
      const identity = `${reply[at + 4]}:${reply[at + 5]}`;
      finds.push({
        root,
        path: reply[at + 1] as string,
        type,
        flags: Number(reply[at + 2]),
        identity,
        links: Number(reply[at + 6]),
      });
    }
    at++;
  }
  return finds;
}

/** The entries of each directory that can take a rule. One that cannot be read has none. */
export async function listDirectories(session: Session, paths: string[]): Promise<Map<string, ListedEntry[]>> {
  const reply = paths.length > 0 ? await session.ask(["list", ...paths]) : [];
  const listings = new Map<string, ListedEntry[]>();
  let at = 0;
  for (const path of paths) {
    const entries: ListedEntry[] = [];
    for (; reply[at]; at += 4) {
      entries.push({
        name: reply[at] as string,
        directory: reply[at + 1] === "1",
        identity: `${reply[at + 2]}:${reply[at + 3]}`,
      });
    }
    listings.set(path, entries);
    at++;
  }
  return listings;
}
