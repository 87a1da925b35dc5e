import type { RunChoice } from "./changes.js";

export interface HeldChoice extends RunChoice {
  /** Only the changes at these paths or beneath them. Relative to `cwd`. */
  paths?: string[];
}

export interface AcceptOptions extends HeldChoice {
  /** Drop the changes instead of installing them. */
  discard?: boolean;
  /** The digests of the changes that were reviewed. Any other is a conflict, since a live run may have replaced one. */
  digests?: string[];
}

/** A file's content, with bytes that are not UTF-8 spelt as in file names. */
export interface HeldFile {
  text: string;
  executable: boolean;
}

/** A run's change to a protected file, which has not reached that file. */
export interface HeldChange {
  path: string;
  /** What the path has now; null if there is no regular file. */
  before: HeldFile | null;
  /** Null for a removal. */
  after: HeldFile | null;
  digest: string;
  /** The file is no longer what the run saw, so the change cannot be installed. */
  outdated: boolean;
}

export interface HeldChanges {
  id: string;
  changes: HeldChange[];
}

export interface AcceptResult extends HeldChanges {
  /** False if there are conflicts. Nothing has been changed then. */
  ok: boolean;
  conflicts: string[];
}
