// The run's record of its writes, as `native/state/record.c` writes it. Each entry is "KIND FOUND PLACED PATH" and a NUL.
// FOUND and PLACED are stamps, or "-". The last entry of a whole record is "end".
import { decodeNames } from "../base/names.js";
import { readRegular } from "../fs/read.js";
import { WRITE_RECORD_BYTES } from "./plan-message.js";

/** Which paths a run changed. It is advice: a program can go past the broker, and its change is then missing here. */
export interface WriteRecord {
  /** False if the run had no broker, has not ended, or wrote more than the record could hold. */
  whole: boolean;
  /** By canonical path, in order. A directory that moved is listed with all that lay beneath it, on both sides. */
  paths: Map<string, Touch[]>;
}

export interface Touch {
  /**
   * A `write` makes the file, or opens it for writing. A `place` is a move or a link onto the path, and a move away is a
   * `remove`. Of the other two kinds, only the first of each since the last `remove` or `place` is listed.
   */
  kind: "write" | "metadata" | "remove" | "place";
  /** What the path held just before. */
  found: Stamp | null;
  /** What a `place` brought there. */
  placed?: Stamp;
}

export interface Stamp {
  inode: string;
  /** 0 where the file system does not tell. */
  bornMs: number;
  size: number;
  modifiedNs: string;
  /** With the type's bits. */
  mode: number;
  links: number;
}

const KINDS = { w: "write", m: "metadata", r: "remove", p: "place" } as const;
const WITHDRAWN = "x";
const END = "end";
const STAMP = String.raw`-|(?:\d+,){5}-?\d+,\d+`;
const ENTRY = new RegExp(String.raw`^([wmrpx]) (${STAMP}) (${STAMP}) (/.*)$`, "s");
/** The broker and the keeper may each add an end. */
const ROOM_FOR_ENDS = 16;

/** Never throws. Of a record that is missing, cut short or damaged, it gives what there is. */
export function readWriteRecord(file: string): WriteRecord {
  const read = readRegular({ path: file, links: "refuse-last" }, { maxBytes: WRITE_RECORD_BYTES + ROOM_FOR_ENDS });
  const paths = new Map<string, Touch[]>();
  let whole = false;
  // What follows the last NUL is nothing, or an entry that was cut short.
  for (const entry of read.problem ? [] : decodeNames(read.bytes).slice(0, -1)) {
    whole = entry === END;
    if (!whole && !addEntry(paths, entry)) break;
  }
  for (const [path, touches] of paths) if (touches.length > 1) paths.set(path, withoutRepeats(touches));
  return { whole, paths };
}

/** False if the entry is damaged. */
function addEntry(paths: Map<string, Touch[]>, entry: string): boolean {
  const [, kind, found, placed, path] = ENTRY.exec(entry) ?? [];
  if (!kind || !found || !placed || !path) return false;
  const touches = paths.get(path);
  if (kind === WITHDRAWN) {
    touches?.pop();
    if (touches?.length === 0) paths.delete(path);
    return true;
  }
  const touch: Touch = { kind: KINDS[kind as keyof typeof KINDS], found: found === "-" ? null : stampOf(found) };
  if (placed !== "-") touch.placed = stampOf(placed);
  if (touches) touches.push(touch);
  else paths.set(path, [touch]);
  return true;
}

function stampOf(text: string): Stamp {
  const [mode, links, inode = "", size, bornNs = "", seconds = "", nanoseconds = ""] = text.split(",");
  return {
    inode,
    bornMs: Number(BigInt(bornNs) / 1000n) / 1000,
    size: Number(size),
    modifiedNs: String(BigInt(seconds) * 1_000_000_000n + BigInt(nanoseconds)),
    mode: Number(mode),
    links: Number(links),
  };
}

/** The broker leaves out only the repeats that it still remembers. */
function withoutRepeats(touches: Touch[]): Touch[] {
  const seen = new Set<Touch["kind"]>();
  return touches.filter(({ kind }) => {
    if (seen.has(kind)) return false;
    if (kind === "remove" || kind === "place") seen.clear();
    else seen.add(kind);
    return true;
  });
}
