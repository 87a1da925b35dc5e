// git believes that it wrote a protected file itself. Its next index is put right before that takes effect.
import type { BigIntStats } from "node:fs";
import { setStats, type IndexEntry } from "../../core/git/index-file.js";
import {
  changedIndex,
  describes,
  hasContentOf,
  hasOurMark,
  isMarked,
  liftMark,
  overwriteIndex,
  readIndex,
  setMark,
  type Index,
} from "../files/index.js";
import { Refused, type Version } from "../files/versions.js";

/** What became of git's last change to one file. */
export interface Outcome {
  /** What the protected name has. */
  real: Version | undefined;
  /** Of that very version. */
  stats: BigIntStats | undefined;
  /** The change has not reached the file: it waits for `runcage accept`, or was refused. */
  isHeld: boolean;
}

/** The index that git has prepared in its lock file, beside the one that it is to replace. */
export class NextIndex {
  readonly #old: Map<string, IndexEntry[]>;
  readonly #entries: Map<string, IndexEntry[]>;

  private constructor(
    private readonly next: Index,
    old: Index | undefined,
    private readonly outcomes: Map<string, Outcome>,
  ) {
    this.#old = entriesFor(old, outcomes);
    this.#entries = entriesFor(next, outcomes);
  }

  /** `outcomes` go by the names in the index. Undefined if there are none, or if git has prepared nothing. */
  static of(index: string, outcomes: Map<string, Outcome>): NextIndex | undefined {
    const next = outcomes.size > 0 ? readIndex(`${index}.lock`) : undefined;
    return next && new NextIndex(next, readIndex(index), outcomes);
  }

  /**
   * A held conflict or removal has no entry to mark, so `git add` would take the old file for the answer. That a file
   * is missing leaves no trace in an entry, and so counts only if git `isAdding` what it finds in the checkout.
   */
  refuseOldContent(isAdding: boolean): void {
    for (const [name, { real, isHeld }] of this.outcomes) {
      const hasOldContent = (entries: IndexEntry[] = []): boolean =>
        real ? entries.some((entry) => entry.stage === 0 && hasContentOf(entry, real)) : entries.length === 0;
      const old = this.#old.get(name);
      // git does not look at a marked file, so whoever changes its entry means to.
      if (!isHeld || hasOldContent(old) || old?.some(isMarked)) continue;
      if (!hasOldContent(this.#entries.get(name)) || (!real && !isAdding)) continue;
      throw new Refused(
        `A change to ${name} is held, so git would stage its old content. Run \`runcage accept\` first.`,
      );
    }
  }

  /** Whether the old index has that name, and this one has not. */
  drops(name: string): boolean {
    return this.#old.has(name) && !this.#entries.has(name);
  }

  /** Marks the files whose changes are held, and tells git of the others that they are what it wrote. */
  correct(): void {
    const chosen = [...this.#entries.values()].flat().filter(({ stage }) => stage === 0);
    if (chosen.length === 0) return;
    const bytes = changedIndex(this.next, chosen, (content, entry) => this.#correctEntry(content, entry));
    overwriteIndex(this.next, bytes);
  }

  #correctEntry(bytes: Buffer, entry: IndexEntry): void {
    const { real, stats, isHeld } = this.outcomes.get(entry.name) as Outcome;
    const isReal = describes(entry, real);
    if (isHeld && !isReal) return setMark(bytes, entry, stats);
    // When git writes a file anew it keeps a mark, and loses the sign of whose it is. The old index still has that.
    if (this.#old.get(entry.name)?.some(hasOurMark)) liftMark(bytes, entry);
    // git took these from the draft. `merge --abort` and `reset --keep` would take the difference for an edit.
    if (stats && isReal) setStats(bytes, entry, stats);
  }
}

function entriesFor(index: Index | undefined, outcomes: Map<string, Outcome>): Map<string, IndexEntry[]> {
  const byName = new Map<string, IndexEntry[]>();
  for (const entry of index?.entries ?? []) {
    const { name } = entry;
    if (outcomes.has(name)) byName.set(name, [...(byName.get(name) ?? []), entry]);
  }
  return byName;
}
