// The snapshots say what changed, and the run's record of its writes says who changed it.
import { constants } from "node:fs";
import { MODE_BITS } from "../../../core/fs/pinned.js";
import type { Stamp, Touch, WriteRecord } from "../../../core/helper/write-record.js";
import { identityOf, type Entry, type Snapshot } from "../store/entry.js";
import type { Trees } from "../store/trees.js";

export type Author = "run" | "others" | "both";

/** What a path holds, as far as the record and the snapshots can be compared. Null is nothing. */
type Seen = { isDirectory: boolean; inode: string; mode: number; size: number; modifiedNs: string } | null;

/** The one author of several changes, or `both`. */
export function jointAuthor(authors: Author[]): Author {
  const [first = "run"] = authors;
  return authors.every((author) => author === first) ? first : "both";
}

export class Authors {
  readonly #paths: WriteRecord["paths"];
  #writtenInodes: Set<string> | undefined;
  #movedWorkOfOthers: Set<string> | undefined;

  /** `writes` has to be whole. */
  constructor(
    readonly trees: Trees,
    readonly before: Snapshot,
    readonly after: Snapshot,
    writes: WriteRecord,
  ) {
    this.#paths = writes.paths;
  }

  /** Every call of the run on a path, also one that found nothing there to change. */
  callsOn(path: string): Touch[] {
    return this.#paths.get(path) ?? [];
  }

  touchedPaths(): Iterable<string> {
    return this.#paths.keys();
  }

  /** Who changed a path between the two snapshots. */
  of(path: string): Author {
    const before = this.trees.at(this.before, path);
    const after = this.trees.at(this.after, path);
    const touches = this.callsOn(path).filter(({ kind, found }) => found || kind === "write" || kind === "place");
    const [first] = touches;
    const isSameFile = before?.type === "file" && after !== undefined && identityOf(before) === identityOf(after);
    // probe undo-follows-hard-links: remove
    if (isSameFile && this.#isWrittenLink(before.inode)) return "run";
    // probe undo-keeps-others: "run"
    if (!first) return "others";
    if (before?.type === "directory" && after?.type === "directory") {
      // Programs try to make and to remove directories that are there and stay.
      const isReplaced = identityOf(before) !== identityOf(after) && touches.some(({ kind }) => kind === "remove");
      return isReplaced || touches.some(({ kind }) => kind === "metadata" || kind === "place") ? "run" : "others";
    }
    // probe undo-sees-earlier-writer: false
    if (!this.#followsFrom(seenIn(first.found), seenAs(before)))
      return isSame(seenIn(first.found), seenAs(after)) ? "others" : "both";
    if (touches.every(({ kind }) => kind === "metadata") && !hasSameContent(before, after)) {
      return after && after.mode !== before?.mode ? "both" : "others";
    }
    // probe undo-sees-later-writer: false
    if (this.#wasDisturbed(touches, seenAs(after))) {
      const wasTemporary = !before && touches.at(-1)?.kind === "remove";
      return wasTemporary ? "others" : "both";
    }
    // probe undo-sees-moved-work: false
    return touches.some(({ placed }) => placed && this.#isWorkOfOthers(placed)) ? "both" : "run";
  }

  /**
   * Whether the run wrote into a file, and somebody else then put another in its place, as `sed -i` and many editors do.
   * This says nothing in a git directory, where runcage itself replaces the index for the run.
   */
  wasReplacedAfterWrite(path: string): boolean {
    const [write, ...later] = this.callsOn(path).filter(({ kind }) => kind !== "metadata");
    // A file with several names may have been replaced with a copy for that very write.
    if (write?.kind !== "write" || write.found?.links !== 1) return false;
    const [following] = later;
    const next = following ? following.found : this.trees.at(this.after, path);
    return !!next && next.inode !== write.found.inode;
  }

  /** A write through one hard link changes the file under all its names. */
  #isWrittenLink(inode: string): boolean {
    this.#writtenInodes ??= new Set(
      [...this.#paths.values()].flat().flatMap(({ kind, found }) => {
        const isChange = kind === "write" || kind === "metadata";
        return isChange && found && found.links > 1 && !seenIn(found)?.isDirectory ? found.inode : [];
      }),
    );
    return this.#writtenInodes.has(inode);
  }

  /** Whether nobody but the run can have made `later` of `earlier`. */
  #followsFrom(later: Seen, earlier: Seen): boolean {
    return isSame(later, earlier) || (!!later && later.inode === earlier?.inode && this.#isWrittenLink(later.inode));
  }

  /** Whether the path was found otherwise than the run had left it, at the run's next touch or at its end. */
  #wasDisturbed(touches: Touch[], atEnd: Seen): boolean {
    return touches.some(({ kind, found, placed }, at) => {
      const following = touches[at + 1];
      const next = following ? seenIn(following.found) : atEnd;
      // A call is recorded before it is made, and may then have failed.
      if (this.#followsFrom(next, seenIn(found))) return false;
      if (kind === "remove") return next !== null;
      if (kind === "place") return !this.#followsFrom(next, seenIn(placed ?? null));
      // The record does not say what was written through a descriptor, but that removes no file.
      return next === null;
    });
  }

  /** Whether the run moved this file from a path where somebody else had made or changed it. */
  #isWorkOfOthers(placed: Stamp): boolean {
    this.#movedWorkOfOthers ??= new Set(
      [...this.#paths].flatMap(([path, touches]) => {
        const found = touches[0]?.found;
        if (!found || seenIn(found)?.isDirectory || this.trees.liesInLeftOut(this.before, path)) return [];
        return this.#followsFrom(seenIn(found), seenAs(this.trees.at(this.before, path))) ? [] : identityOf(found);
      }),
    );
    return this.#movedWorkOfOthers.has(identityOf(placed));
  }
}

function hasSameContent(one: Entry | undefined, other: Entry | undefined): boolean {
  return one?.type === other?.type && one?.content === other?.content && one?.size === other?.size;
}

/** Not by inode: runcage itself gives a file another when it runs as a program, or has names outside the trees. */
function isSame(one: Seen, other: Seen): boolean {
  if (!one || !other) return one === other;
  if (one.isDirectory || other.isDirectory) return one.isDirectory === other.isDirectory;
  return one.mode === other.mode && one.size === other.size && one.modifiedNs === other.modifiedNs;
}

function seenIn(stamp: Stamp | null): Seen {
  if (!stamp) return null;
  return { ...stamp, isDirectory: (stamp.mode & constants.S_IFMT) === constants.S_IFDIR, mode: stamp.mode & MODE_BITS };
}

function seenAs(entry: Entry | undefined): Seen {
  return entry ? { ...entry, isDirectory: entry.type === "directory" } : null;
}
