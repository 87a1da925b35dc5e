// Refs read from their files, for where no git may be started: before a run, and in a snapshot. This knows loose and
// packed refs. Of a reftable it reads nothing.
import { decodeName, encodeName } from "../base/names.js";

/** The bytes of a file in a git directory, or undefined if it is missing, or longer than `maxBytes`. */
export type ReadGitFile = (name: string, maxBytes: number) => Buffer | undefined;

export const OBJECT_ID = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;
const SYMBOLIC = /^ref: (\S{1,1024})$/;
/** git takes capitals in the id, and any blank after it. */
const PACKED_LINE = /^([0-9a-f]{40}|[0-9a-f]{64})\s(.+)$/is;
const LOOSE_BYTES = 4096;
const PACKED_BYTES = 64 << 20;

/** The refs of one git directory. A value is an object's id, or `ref: NAME` for a symbolic ref. */
export class RefFiles {
  readonly #read: ReadGitFile;

  constructor(read: ReadGitFile) {
    this.#read = read;
  }

  /** Undefined if there is no such ref, or if its file holds something else. */
  value(name: string): string | undefined {
    const loose = this.#read(name, LOOSE_BYTES);
    if (!loose) return this.#searchPacked(name);
    const value = decodeName(loose).trim();
    return isObjectId(value) || symbolicTarget(value) !== undefined ? value : undefined;
  }

  /** Each run asks for one ref at its start, and a search is far quicker than parsing thousands. */
  #searchPacked(name: string): string | undefined {
    const packed = this.#read("packed-refs", PACKED_BYTES);
    const at = packed?.indexOf(encodeName(` ${name}\n`)) ?? -1;
    if (!packed || at < 0) return undefined;
    const line = packed.subarray(packed.lastIndexOf("\n", at) + 1, packed.indexOf("\n", at));
    return parsePackedRefs(line).get(name);
  }
}

/** The ids in a `packed-refs` file, by the names of their refs. */
export function parsePackedRefs(bytes: Buffer | undefined): Map<string, string> {
  const refs = new Map<string, string>();
  for (const line of bytes ? decodeName(bytes).split("\n") : []) {
    const [, id, name] = PACKED_LINE.exec(line) ?? [];
    if (id && name) refs.set(name, id.toLowerCase());
  }
  return refs;
}

/** Whether the text is a whole id, of SHA-1 or of SHA-256, as git prints one. */
export function isObjectId(text: string): boolean {
  return OBJECT_ID.test(text);
}

/** The ref that a symbolic ref's value names. Undefined for any other value. */
export function symbolicTarget(value: string | undefined): string | undefined {
  return SYMBOLIC.exec(value ?? "")?.[1];
}
