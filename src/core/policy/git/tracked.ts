import { encodeName } from "../../base/names.js";
import { readBounded } from "../../fs/read.js";
import { isBelow } from "../../base/paths.js";
import type { Site } from "../site.js";
import { gitDirectoriesOf } from "./pointers.js";

const INDEX_LIMIT = 64 << 20;
const HEADER = 12;
/** An entry's times, numbers and SHA-1, which its flags follow. */
const ENTRY_FIELDS = 60;
const EXTENDED = 0x4000;
/** The bytes that all searches of one index may cover. */
const SEARCH_LIMIT = 1 << 30;

/** Those of the paths that are in the checkout's index, or hold an entry of it. */
export function trackedAmong({ disk }: Site, checkout: string, paths: string[]): string[] {
  const inside = paths.filter((path) => isBelow(path, checkout));
  if (inside.length === 0) return [];
  const index = readBounded(`${gitDirectoriesOf(disk, checkout).own}/index`, INDEX_LIMIT);
  if (!index || index.length < HEADER) return [];
  const text = index.readUInt32BE(4) === 4 ? expandedNames(index) : index;
  return inside
    .slice(0, SEARCH_LIMIT / text.length)
    .filter((path) => hasEntry(text, encodeName(path.slice(checkout.length + 1))));
}

// A name follows the low byte of its length or of its extended flags, where a longer name would have a slash or a letter.
function hasEntry(index: Buffer, name: Buffer): boolean {
  for (let at = index.indexOf(name); at >= 0; at = index.indexOf(name, at + 1)) {
    const after = index[at + name.length];
    if (after !== 0 && after !== 0x2f) continue;
    const length = index.indexOf(0, at) - at;
    if (index[at - 1] === 0 || (index[at - 1] === (length & 0xff) && index[at - 2] === length >> 8)) return true;
  }
  return false;
}

// Version 4 stores each name as the number of bytes to drop from the one before, and a new ending.
function expandedNames(index: Buffer): Buffer {
  const names: string[] = [""];
  for (
    let at = HEADER, left = index.readUInt32BE(8), total = 0;
    left > 0 && at + ENTRY_FIELDS + 6 < index.length;
    left--
  ) {
    at += ENTRY_FIELDS + (index.readUInt16BE(at + ENTRY_FIELDS) & EXTENDED ? 4 : 2);
    let drop = index.readUInt8(at) & 0x7f;
    if (index.readUInt8(at++) & 0x80) drop = ((drop + 1) << 7) | index.readUInt8(at++);
    const [last, end] = [names.at(-1) as string, index.indexOf(0, at)];
    if (end < 0 || (total += last.length) > INDEX_LIMIT) break;
    names.push(last.slice(0, last.length - drop) + index.toString("latin1", at, end));
    at = end + 1;
  }
  return Buffer.from(`${names.join("\0")}\0`, "latin1");
}
