import type { FileType, LeftOutReason } from "../../../core/contract/changes.js";

/** One name in a snapshot. A directory's content is a stored list of these, sorted by name. */
export interface Entry {
  /** For a tree's top, its absolute path. */
  name: string;
  type: FileType;
  mode: number;
  owner: [uid: number, gid: number];
  /** The hash of a file's bytes or of a directory's list, or a link's target. Empty for all else, and if left out. */
  content: string;
  size: number;
  inode: string;
  /** 0 where the file system does not know. */
  bornMs: number;
  modifiedNs: string;
  /** While this stays the same, so does the content. Empty if there is no such proof. */
  stamp: string;
  hardLinked?: true;
  leftOut?: LeftOutReason;
  /** For a directory: something beneath it is left out. */
  partial?: true;
}

/** The top of each saved tree. */
export type Snapshot = Entry[];

/** One path that differs between two snapshots. */
export interface Change {
  path: string;
  before: Entry | undefined;
  after: Entry | undefined;
  /** The git directory that it is, or lies in. */
  gitDirectory: string | undefined;
}

/** Names a file wherever it is moved. Inode numbers alone are reused at once. */
export function identityOf({ inode, bornMs }: Pick<Entry, "inode" | "bornMs">): string {
  return `${inode}:${bornMs}`;
}

export function isSavedDirectory(entry: Entry | undefined): entry is Entry {
  return entry?.type === "directory" && !entry.leftOut;
}

/** Whether two entries are alike, apart from what lies in a directory. Without a copy, only stat data can tell. */
export function isAlike(one: Entry | undefined, other: Entry | undefined): boolean {
  if (!one || !other) return one === other;
  if (one.type !== other.type) return false;
  if (!one.leftOut && !other.leftOut)
    return one.mode === other.mode && (one.type === "directory" || one.content === other.content);
  if (identityOf(one) !== identityOf(other)) return false;
  if (one.type === "directory") return !!one.leftOut && !!other.leftOut;
  return one.size === other.size && one.modifiedNs === other.modifiedNs;
}
