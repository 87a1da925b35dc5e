// Who moved a ref. That the run wrote a ref's file proves nothing, since `git gc` touches them all and moves none.
import { nameOf, parentOf } from "../../../core/base/paths.js";
import type { Touch } from "../../../core/helper/write-record.js";
import { ownDirectory, worktreeOfRef } from "../git/layout.js";
import type { Reftable } from "../git/reftable.js";
import { STASH, type SavedRefs } from "../git/saved-refs.js";
import type { Entry } from "../store/entry.js";
import { jointAuthor, type Author, type Authors } from "./authors.js";

export interface RefAuthors {
  ofRef(name: string): Author;
  ofStashed(id: string): Author;
  /** Of the entries that have left the stash. */
  ofDropped(): Author;
}

const STASH_LOG = `logs/${STASH}`;
const TABLE_NAME = /^0x([0-9a-f]+)-0x([0-9a-f]+)-\w+\.ref$/;
/** A run can write any number into a table. */
const MOST_TRANSACTIONS = 1_000_000;

export function refAuthors(authors: Authors, before: SavedRefs, after: SavedRefs): RefAuthors {
  return after.isReftable ? new ByTransactions(authors, before, after) : new ByFiles(authors, before, after);
}

/** git writes an object when it makes it, and touches it when it would have made it again. */
export function authorOfObject(authors: Authors, repository: string, id: string): Author | undefined {
  const path = `${repository}/objects/${id.slice(0, 2)}/${id.slice(2)}`;
  if (authors.callsOn(path).some(({ kind, found }) => (kind === "metadata" ? found : kind !== "remove"))) return "run";
  const isNew = !authors.trees.at(authors.before, path);
  const wasThere = authors.trees.at(authors.after, path) || authors.callsOn(path).some(({ found }) => found);
  return isNew && wasThere ? "others" : undefined;
}

/** For loose and packed refs. git moves a ref by renaming a file onto it, and adds a line to its log. */
class ByFiles implements RefAuthors {
  constructor(
    readonly authors: Authors,
    readonly before: SavedRefs,
    readonly after: SavedRefs,
  ) {}

  ofRef(name: string): Author {
    if (!this.after.values.has(name)) return this.#ofDeleted(name);
    const moves = this.#count(name, "place") + this.#count(name, "write");
    if (moves === 0) return this.#wasMovedByHand(name) ? "run" : "others";
    // A HEAD is never packed, so its file tells all.
    if (!name.startsWith("refs/")) return this.#ofFile(name);
    if (this.#ofFile(name) !== "both" && !this.#wasPackedByOthers()) return "run";
    // Others may only have packed the ref. That takes its file away, and adds nothing to its log.
    const known = new Set(this.before.logLines(name));
    return this.after.logLines(name).filter((line) => !known.has(line)).length === moves ? "run" : "both";
  }

  ofStashed(id: string): Author {
    const byObject = authorOfObject(this.authors, this.after.repository, id);
    if (byObject) return byObject;
    // Its commit is an old one, as with `git stash store`, or others have made it and packed it.
    const hasStashed = this.#count(STASH_LOG, "write") > 0 && this.#count(STASH, "place") > 0;
    return hasStashed && !this.#wasPackedByOthers() ? "run" : "others";
  }

  ofDropped(): Author {
    const hasOnlyLostItsRef = !this.after.values.has(STASH) && this.#entry("after", STASH_LOG) !== undefined;
    if (hasOnlyLostItsRef) return this.#ofDeleted(STASH);
    // git adds to a log in place, and drops an entry by putting another file there.
    const isReplaced = this.#entry("before", STASH_LOG)?.bornMs !== this.#entry("after", STASH_LOG)?.bornMs;
    const isReplacedByRun = this.#count(STASH_LOG, "place") + this.#count(STASH_LOG, "remove") > 0;
    return isReplaced && !isReplacedByRun ? "others" : this.#ofFile(STASH_LOG);
  }

  /** Packing removes a ref's file too, but only a deletion removes its log. A tag has no log. */
  #ofDeleted(name: string): Author {
    const log = `logs/${name}`;
    const wasMovedByOthers = this.#ofFile(name) === "both" && !this.#wasPackedByOthers();
    if (this.#hasRemoved(log)) return wasMovedByOthers || this.#ofFile(log) === "both" ? "both" : "run";
    if (this.#entry("before", log) && !this.#entry("after", log)) return "others";
    const wasTaken = this.#hasRemoved(name) || (!this.before.isLoose(name) && this.#packer() === "run");
    const hasLocked = this.#count(`${name}.lock`, "write") > 0;
    if (this.#wasPackedByOthers()) return wasTaken || hasLocked ? "both" : "others";
    if (!wasTaken) return "others";
    return wasMovedByOthers ? "both" : "run";
  }

  /** By an edit of `packed-refs`, or by removing the file that overruled it. */
  #wasMovedByHand(name: string): boolean {
    if (this.after.isLoose(name)) return false;
    if (!this.#hasRemoved(name)) return !this.before.isLoose(name) && this.#packer() === "run";
    return this.before.isLoose(name) && this.#ofFile(name) === "run" && this.#packer() !== "both";
  }

  #wasPackedByOthers(): boolean {
    return this.#packer() === "others" || this.#packer() === "both";
  }

  /** Undefined if nobody has changed `packed-refs`. */
  #packer(): Author | undefined {
    const [old, fresh] = [this.#entry("before", "packed-refs"), this.#entry("after", "packed-refs")];
    const isUnchanged = old?.modifiedNs === fresh?.modifiedNs && old?.content === fresh?.content;
    return isUnchanged ? undefined : this.#ofFile("packed-refs");
  }

  #ofFile(name: string): Author {
    return this.authors.of(this.#pathOf(name));
  }

  #count(name: string, kind: Touch["kind"]): number {
    return this.authors.callsOn(this.#pathOf(name)).filter((call) => call.kind === kind).length;
  }

  #hasRemoved(name: string): boolean {
    return this.authors.callsOn(this.#pathOf(name)).some(({ kind, found }) => kind === "remove" && found);
  }

  #entry(snapshot: "before" | "after", name: string): Entry | undefined {
    return this.authors.trees.at(this.authors[snapshot], this.#pathOf(name));
  }

  #pathOf(name: string): string {
    return `${this.after.repository}/${name}`;
  }
}

/** For a reftable, where each worktree has a stack of tables, and the main one's also holds what they share. */
class ByTransactions implements RefAuthors {
  readonly #ofRun = new Map<string | undefined, Set<number>>();

  constructor(
    readonly authors: Authors,
    readonly before: SavedRefs,
    readonly after: SavedRefs,
  ) {}

  ofRef(fullName: string): Author {
    const worktree = worktreeOfRef(fullName);
    const name = worktree === undefined ? fullName : fullName.slice(`worktrees/${worktree}/`.length);
    const table = this.after.tables.get(worktree);
    // HEAD's log also has each commit on its branch, which leaves HEAD itself as it is.
    const logs = (table?.logs ?? []).filter(
      (log) => log.name === name && (name !== "HEAD" || log.message.startsWith("checkout:")),
    );
    const records = [...logs, table?.refs.get(name) ?? []].flat();
    const recent = records.map(({ transaction }) => transaction).filter((each) => each > this.#start(worktree));
    return recent.length > 0 ? this.#of(worktree, recent) : this.#ofTraceless(worktree);
  }

  ofStashed(id: string): Author {
    const logs = this.after.tables.get(undefined)?.logs.filter((log) => log.name === STASH && log.id === id) ?? [];
    return this.#of(
      undefined,
      logs.map(({ transaction }) => transaction),
    );
  }

  ofDropped(): Author {
    return this.#ofTraceless(undefined);
  }

  /** A deletion leaves no record once tables are merged. So it is in one of the transactions that have left none. */
  #ofTraceless(worktree: string | undefined): Author {
    const table = this.after.tables.get(worktree);
    const start = this.#start(worktree);
    const count = (table?.lastTransaction ?? 0) - start;
    // The run has destroyed the stack, or put another in its place.
    if (!table || count <= 0 || count > MOST_TRANSACTIONS) return "run";
    const all = Array.from({ length: count }, (_, at) => start + 1 + at);
    const explained = explainedIn(table);
    const traceless = all.filter((transaction) => !explained.has(transaction));
    return this.#of(worktree, traceless.length > 0 ? traceless : all);
  }

  #of(worktree: string | undefined, transactions: number[]): Author {
    const ofRun = this.#ofRun.get(worktree) ?? this.#transactionsOfRun(worktree);
    this.#ofRun.set(worktree, ofRun);
    return jointAuthor(transactions.map((transaction) => (ofRun.has(transaction) ? "run" : "others")));
  }

  #transactionsOfRun(worktree: string | undefined): Set<number> {
    const directory = `${ownDirectory(this.after.repository, worktree)}/reftable`;
    const ranges = [...this.authors.touchedPaths()].flatMap((path) => {
      const [, first = "", last = ""] = (parentOf(path) === directory && TABLE_NAME.exec(nameOf(path))) || [];
      const isMade =
        first !== "" && this.authors.callsOn(path).some(({ kind }) => kind === "place" || kind === "write");
      return isMade ? { first: parseInt(first, 16), last: parseInt(last, 16) } : [];
    });
    const single = new Set(ranges.filter(({ first, last }) => first === last).map(({ last }) => last));
    // A table for several transactions is a merge, which follows the last of them. But a ref's rename takes two numbers.
    const renames = ranges.filter(
      ({ first, last }) => last === first + 1 && first > this.#start(worktree) && !single.has(last),
    );
    return new Set([...single, ...renames.flatMap(({ first, last }) => [first, last])]);
  }

  #start(worktree: string | undefined): number {
    return this.before.tables.get(worktree)?.lastTransaction ?? 0;
  }
}

/** Dropping the newest entry of the stash moves its ref too, so that record explains nothing. */
function explainedIn({ refs, logs }: Reftable): Set<number> {
  const records = [...refs]
    .filter(([name, { value }]) => name !== STASH && value !== undefined)
    .map(([, record]) => record);
  return new Set([...records, ...logs].map(({ transaction }) => transaction));
}
