import { readBounded } from "../../fs/read.js";
import type { Disk } from "../disk.js";
import { gitDirectoriesOf } from "./pointers.js";

const COMMIT = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;
const PACKED_LIMIT = 32 << 20;

/** The commit that a checkout is on, read from its files. No link is followed, lest a secret pass for a commit's name. */
export function readBaseCommit(disk: Disk, checkout: string): string | null {
  const { own, common } = gitDirectoriesOf(disk, checkout);
  const isPlain = (path: string): boolean => disk.trace(path).real === path;
  const read = (path: string): string | undefined => (isPlain(path) ? disk.text(path)?.trim() : undefined);
  let value = read(`${own}/HEAD`);
  const ref = /^ref: (refs\/[^\0\n]{1,1024})$/.exec(value ?? "")?.[1];
  if (ref) value = read(`${common}/${ref}`) ?? (isPlain(`${common}/packed-refs`) ? packedRef(common, ref) : undefined);
  return value && COMMIT.test(value) ? value : null;
}

function packedRef(common: string, ref: string): string | undefined {
  const packed = readBounded(`${common}/packed-refs`, PACKED_LIMIT);
  const end = packed?.indexOf(` ${ref}\n`) ?? -1;
  return end > 0 ? packed?.toString("latin1", packed.lastIndexOf("\n", end) + 1, end) : undefined;
}
