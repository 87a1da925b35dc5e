// What runcage has put into a kept HOME. The list lies in that HOME, so it goes wherever that goes. A run can forge it,
// and all that it can gain is the removal of its own files, which it could remove itself.
import { writeFileSync } from "node:fs";
import { fsPath } from "../../base/names.js";
import { parentOf } from "../../base/paths.js";
import { namesIn, readBounded } from "../../fs/read.js";
import type { Places } from "../../policy/places.js";
import type { HomeWriter } from "./writer.js";

/** A link with its target, or a file with its text. */
export interface Placed {
  path: string;
  target?: string;
  text?: string;
}

const RECORD = ".runcage-placed";
/** In a run's private directory, which goes with the run. */
const WANTED = "home.json";
const MOST_BYTES = 16 << 20;
const MOST_ENTRIES = 50_000;

export function readPlaced(writer: HomeWriter): Placed[] {
  return parse(writer.read(RECORD)?.bytes);
}

export function savePlaced(writer: HomeWriter, placed: Placed[]): void {
  const present = writer.read(RECORD);
  if (present && !present.bytes) writer.moveAside(RECORD);
  writer.write(RECORD, JSON.stringify(placed));
}

/** Tells the runs that start later in the same HOME what this one needs there. */
export function announce({ privateDirectory, directories }: Places, wanted: Placed[]): void {
  const entries = wanted.map(({ path, target }) => ({ path, target, home: directories.home }));
  writeFileSync(fsPath(`${privateDirectory}/${WANTED}`), JSON.stringify(entries));
}

export function wantedByOthers({ privateDirectory, directories: { root, home } }: Places): Placed[] {
  const others = namesIn(parentOf(root)).map((name) => `${parentOf(root)}/${name}`);
  const lists = others.filter((other) => other !== root).map((other) => other + privateDirectory.slice(root.length));
  const entries = lists.flatMap((directory) => parse(readBounded(`${directory}/${WANTED}`, MOST_BYTES)));
  return entries.filter((entry) => "home" in entry && entry.home === home);
}

export function isSame(one: Placed, other: Placed): boolean {
  return one.path === other.path && one.target === other.target;
}

function parse(bytes: Buffer | undefined): Placed[] {
  try {
    const entries = JSON.parse(bytes?.toString() ?? "[]") as Placed[];
    return entries.slice(0, MOST_ENTRIES).filter(isValid);
  } catch {
    return [];
  }
}

function isValid({ path, target, text }: Placed): boolean {
  const isPlain = typeof path === "string" && !/(?:^|\/)\.{0,2}(?:\/|$)|\0/.test(path);
  return isPlain && [target, text].every((value) => value === undefined || typeof value === "string");
}
