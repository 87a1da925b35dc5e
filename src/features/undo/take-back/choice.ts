// An undo first chooses which changes go back, and then works out the steps for them.
import type { KeptReason, UndoResult } from "../../../core/contract/changes.js";
import type { Author } from "../changes/authors.js";
import { isSameFor } from "../changes/compare.js";
import { authorOf, type Findings } from "../changes/findings.js";
import type { Change, Entry, Snapshot } from "../store/entry.js";
import type { RunRecord } from "../store/records.js";
import type { Trees } from "../store/trees.js";

/** All that an undo knows. */
export interface Undoing {
  trees: Trees;
  record: RunRecord;
  findings: Findings;
  /** The trees at the run's end. The present stands in for an end that was not recorded. */
  after: Snapshot;
  present: Snapshot;
  /** From the run's start to its end, whoever made them. */
  changes: Change[];
  /** From the run's start to the present. */
  sinceStart: Change[];
  /** Whether the user has named paths. */
  hasPaths: boolean;
  isNamed(path: string): boolean;
  /** What others changed during the run goes back too. */
  all: boolean;
  /** An earlier try was cut short. */
  resumes: boolean;
}

/** A path is to be what it was `before`. It is a conflict if it is no longer as it was `after`. */
export interface Task extends Change {
  /** Not worth naming if it has to stay. */
  isMinor?: boolean;
}

export class Choice {
  readonly tasks: Task[] = [];
  readonly conflicts = new Set<string>();
  readonly kept: UndoResult["kept"] = [];

  constructor(readonly undoing: Undoing) {}

  now(path: string): Entry | undefined {
    return this.undoing.trees.at(this.undoing.present, path);
  }

  authorOf(path: string): Author {
    return authorOf(this.undoing.findings, path);
  }

  /** Whether a change of this author's is among those that the user means. */
  isMeant(author: Author): boolean {
    // probe undo-all-is-asked-for: true
    return author !== "others" || this.undoing.all;
  }

  /** Whether it is known, and not only assumed, that the run alone made a change. */
  isProven(author: Author): boolean {
    const { findings, record } = this.undoing;
    return record.undoes !== undefined || (findings.isAttributed && author === "run");
  }

  /** Whether taking back a change of this author's would cost others theirs, though the user has not asked for that. */
  isShared(author: Author): boolean {
    return author === "both" && !this.undoing.all;
  }

  isBack(change: Change): boolean {
    return isSameFor(this.undoing.trees, change, change.before, this.now(change.path));
  }

  hasChangedSince(change: Change): boolean {
    const { trees, record, resumes } = this.undoing;
    const now = this.now(change.path);
    if (!record.after) return true;
    if (isSameFor(trees, change, change.after, now)) return false;
    if (!resumes) return true;
    // An undo removes before it restores, sets a directory's mode last, and unlocks what it has to read.
    if (!now || (now.type === "directory" && !now.leftOut)) return false;
    return change.after?.type !== now.type || change.after.content !== now.content;
  }

  /** For a file that stands by itself. */
  consider(change: Task, author: Author = this.authorOf(change.path)): void {
    if (!this.undoing.isNamed(change.path) || this.isBack(change)) return;
    if (!this.isMeant(author)) {
      if (!change.isMinor) this.keep(change.path, "others");
      return;
    }
    if (this.isShared(author) && !change.before?.leftOut) this.conflicts.add(change.path);
    this.tasks.push(change);
  }

  /** Takes a path back, whatever has become of it since. */
  take(change: Task): void {
    this.tasks.push({ ...change, after: this.now(change.path) });
  }

  keep(path: string, reason: KeptReason, ref?: string): void {
    this.kept.push({ path, reason, ...(ref !== undefined && { ref }) });
  }
}
