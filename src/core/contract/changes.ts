/** Why a snapshot holds no copy of something. More reasons may be added in any release. */
export type LeftOutReason =
  "ignored" | "secret" | "link-to-secret" | "protected" | "mount" | "too-large" | "too-deep" | "unreadable" | "no-room";

/** Why an undo left something as it is. More reasons may be added in any release. */
export type KeptReason = LeftOutReason | "others" | "other-worktree" | "checked-out" | "not-new" | "not-empty";

/** For a change that is not the run's alone: its record of its writes lacks it, or somebody else changed it too. */
export type ChangedBy = "others" | "both";

export type FileType = "file" | "directory" | "link" | "fifo" | "special";

/** A branch, a tag or HEAD. A value is an object id or `ref: NAME`, and null where the ref did not exist. */
export interface MovedRef {
  gitDirectory: string;
  name: string;
  before: string | null;
  after: string | null;
  changedBy?: ChangedBy;
}

/** The counts leave out directories. */
export interface ChangeCounts {
  added: number;
  modified: number;
  deleted: number;
  /** Changed files in git directories, which the three counts above leave out. */
  gitFiles: number;
  /** Changes of which one side has no copy, so that `undo` cannot take them back. */
  unsaved: number;
}

/** What changed during a run, whoever changed it, as the run's report says it. Lists are cut at 100. */
export interface ChangeSummary extends ChangeCounts {
  /** How many of those changes were not the run's. Reports of older releases lack this and `attributed`. */
  byOthers?: ChangeCounts;
  /** False without a whole record of the run's writes. Every change then counts as the run's. */
  attributed?: boolean;
  refs: MovedRef[];
  /** The directories that git ignored at the start and that have no copy, since a tool rebuilds them or they are too large. */
  ignored: string[];
  /** Of every changed path with its type, mode and content, before and after. */
  digest: string;
}

export interface ChangedFile {
  path: string;
  status: "added" | "modified" | "deleted";
  /** After the run, unless it was deleted. */
  type: FileType;
  inGitDirectory: boolean;
  leftOut?: LeftOutReason;
  changedBy?: ChangedBy;
}

/** Which run a command means. */
export interface RunChoice {
  /** A run's id, or the start of one. By default the newest run of the workspace around `cwd`. */
  id?: string;
  /** Default: the current directory. */
  cwd?: string;
}

export interface DiffOptions extends RunChoice {
  /** It has waited two seconds for another runcage, and waits on. */
  onWait?: (message: string) => void;
}

export interface LineCount {
  path: string;
  /** Null for a binary file. */
  lines: { added: number; deleted: number } | null;
}

export interface RunDiff {
  id: string;
  /** The tree that the patch covers, and to which its paths are relative. */
  root: string;
  /** False if the run's end was not recorded. The changes then reach up to now, whoever made them. */
  ended: boolean;
  summary: ChangeSummary;
  files: ChangedFile[];
  /** `undo` has taken the run back as a whole. */
  undone: boolean;
  /** A patch that `git apply` takes, in pieces that end at the end of a file's part. `paths` picks some of `files`. */
  patch(paths?: string[]): AsyncIterable<Buffer>;
  lineCounts(paths?: string[]): Promise<LineCount[]>;
}

export interface UndoOptions extends DiffOptions {
  /** Only these paths and all beneath them, relative to `cwd`. */
  paths?: string[];
  /** Go on although something has changed since the run, or its end was not recorded. */
  force?: boolean;
  /** Also take back what others changed while the run lasted. */
  all?: boolean;
  /** Change nothing, and say what would be done. */
  dryRun?: boolean;
}

export interface UndoResult {
  /** False if nothing was changed, because of `conflicts`. */
  ok: boolean;
  id: string;
  /** False if the run's end was not recorded. Every change since its start is then a conflict. */
  ended: boolean;
  /** False without a whole record of the run's writes. Every change during the run then counts as the run's. */
  attributed: boolean;
  /** What the undo would touch, and others have changed too, during the run or since. A ref is `GIT_DIRECTORY/NAME`. */
  conflicts: string[];
  restored: string[];
  removed: string[];
  /** The refs that it moved, from `before` the undo to `after` it. */
  refs: MovedRef[];
  /** What it left as it is. `ref` is the name of a ref. `movedTo` is where a file went to make room for what was there before. */
  kept: { path: string; reason: KeptReason; ref?: string; movedTo?: string }[];
  /** The run's files that it removed or replaced without a copy, since the disk was full. */
  discarded: string[];
  /** What the run changed or removed, and the snapshot had left out. */
  lost: { path: string; reason: LeftOutReason }[];
  /** The id with which `undo` takes this undo back; null if it changed nothing. */
  savedAs: string | null;
}

/** Told twice a second while a snapshot takes long, and then once with `done`. */
export interface SnapshotProgress {
  files: number;
  totalFiles: number;
  done: boolean;
}

export interface GcOptions extends Pick<DiffOptions, "onWait"> {
  dryRun?: boolean;
}

/** Something that `gc` removed, or with `dryRun` would remove. */
export interface Garbage {
  /** `snapshot`, `denials`, `notes`, `home`, `checkout`, `conversation`, `replaced`, `held` or `history`. Any release may add more. */
  kind: string;
  path: string;
  reason: string;
}

export interface GcResult {
  removed: Garbage[];
  /** Garbage that could not be removed, with the cause as its `reason`. */
  failed: Garbage[];
}
