import { encodeName } from "../../../core/base/names.js";
import { nameOf, parentOf } from "../../../core/base/paths.js";
import type { MovedRef } from "../../../core/contract/changes.js";
import type { Change } from "../store/entry.js";
import { movedRefs } from "../changes/refs.js";
import { isAlike, type Entry, type Snapshot } from "../store/entry.js";
import type { RunRecord } from "../store/records.js";
import type { Trees } from "../store/trees.js";

/** A ref's line, and for a tag the line with what it points to. */
const PACKED_REF = /^([0-9a-f]+) ([^\n]+)\n(?:\^[^\n]*\n)?/gm;
const FILE_LIMIT = 64 << 20;

/**
 * A `git gc` since the run moves all refs into `packed-refs`, the run's and everybody else's. Leaving that file would
 * leave the run's refs, and restoring it would lose the others, so only the run's refs in it go back.
 */
export function withRepackedRefs(trees: Trees, record: RunRecord, present: Snapshot, changes: Change[]): Change[] {
  const { before, after } = record;
  if (!after) return changes;
  const moved = movedRefs(trees, before, after, changes);
  const packedByRun = changes.filter(({ path, gitDirectory }) => gitDirectory && nameOf(path) === "packed-refs");
  const directories = [...moved.map((ref) => ref.gitDirectory), ...packedByRun.map(({ path }) => parentOf(path))];
  const merged = new Map<string, Change>();
  // Such a ref has lost its file and kept its value, which is no later work.
  const onlyPacked = new Set<string>();
  for (const gitDirectory of new Set(directories)) {
    const path = `${gitDirectory}/packed-refs`;
    const [old, left, now] = [before, after, present].map((snapshot) => trees.at(snapshot, path));
    if (!isReadable(now) || isAlike(left, now) || isAlike(old, now) || !trees.at(before, gitDirectory)) continue;
    const refs = moved.filter((ref) => ref.gitDirectory === gitDirectory);
    const { bytes, hasMovedAgain } = takeBack(refs, textOf(trees, old), textOf(trees, now));
    const wanted = { ...now, content: trees.objects.put(bytes), size: bytes.length };
    merged.set(path, { path, before: wanted, after: hasMovedAgain ? left : now, gitDirectory });
    const packed = linesByName(textOf(trees, now));
    for (const ref of refs.filter(({ name, after }) => packed.get(asBytes(name))?.startsWith(`${after} `)))
      onlyPacked.add(`${gitDirectory}/${ref.name}`);
  }
  const others = changes.filter(({ path }) => !merged.has(path));
  const isPacked = ({ path }: Change): boolean => onlyPacked.has(path) && !trees.at(present, path);
  return [...others.map((change) => (isPacked(change) ? { ...change, after: undefined } : change)), ...merged.values()];
}

function takeBack(refs: MovedRef[], oldText: string, text: string): { bytes: Buffer; hasMovedAgain: boolean } {
  const [old, packed] = [linesByName(oldText), linesByName(text)];
  let hasMovedAgain = false;
  for (const ref of refs) {
    const name = asBytes(ref.name);
    const [id] = packed.get(name)?.split(" ") ?? [];
    if (id && id !== ref.before && id !== ref.after) hasMovedAgain = true;
    packed.set(name, old.get(name) ?? "");
  }
  const header = /^#[^\n]*\n/.exec(text)?.[0] ?? "";
  const lines = [...packed.keys()].sort().map((name) => packed.get(name));
  return { bytes: Buffer.from(header + lines.join(""), "latin1"), hasMovedAgain };
}

function asBytes(name: string): string {
  return encodeName(name).toString("latin1");
}

function linesByName(text: string): Map<string, string> {
  return new Map([...text.matchAll(PACKED_REF)].map(([lines, , name = ""]) => [name, lines]));
}

function isReadable(entry: Entry | undefined): entry is Entry {
  return entry?.type === "file" && !entry.leftOut && entry.size <= FILE_LIMIT;
}

function textOf({ objects }: Trees, entry: Entry | undefined): string {
  return isReadable(entry) ? objects.read(entry.content).toString("latin1") : "";
}
