// For each gitlink in an index, `git status` runs git in the repository there, which obeys that repository's config. An
// editor does so every few seconds. A repository that was found at the start has its config protected, but a run may make
// others, as `git submodule update --init` does. git passes over an entry that is marked assume-unchanged. So the gitlinks
// of such repositories are marked while the run lasts, and afterwards for as long as git would run anything there.
import { existsSync, watch, type FSWatcher } from "node:fs";
import { messageOf } from "../../core/base/errors.js";
import { parentOf } from "../../core/base/paths.js";
import { shellWord } from "../../core/base/shell-word.js";
import type { Warning } from "../../core/contract/errors.js";
import type { IndexEntry } from "../../core/git/index-file.js";
import { readBaseCommit } from "../../core/policy/git/head.js";
import { gitDirectoriesOf } from "../../core/policy/git/pointers.js";
import type { StartedRun } from "../baseline/baseline.js";
import {
  changedIndex,
  gitlinksIn,
  hasGitlinkMark,
  isMarked,
  liftMark,
  overwriteIndex,
  readIndexWithGitlinks,
  replaceIndex,
  setGitlinkMark,
  type Index,
} from "../files/index.js";
import { waitingForLock } from "../files/versions.js";
import type { CheckoutIndex } from "../held/marks.js";

export class GitlinkMarks {
  readonly #watchers = new Map<string, FSWatcher>();
  /** By path. When git changes an entry it may keep the mark, and lose the sign of whose it is. */
  readonly #marked = new Set<string>();
  readonly #failures = new Map<string, Warning>();
  #isOver = false;

  constructor(
    private readonly run: StartedRun,
    private readonly checkouts: CheckoutIndex[],
  ) {}

  /** Call before the command starts. */
  async begin(): Promise<void> {
    for (const checkout of this.checkouts) {
      this.#watch(checkout);
      // probe old-gitlinks-marked: remove
      await this.#markInPlace(checkout);
    }
  }

  /** The run is about to rename `source` to `path`. */
  markNext(source: string, path: string): void {
    const checkout = this.checkouts.find(({ index }) => index === path);
    if (!checkout) return;
    this.#watch(checkout);
    try {
      const next = readIndexWithGitlinks(source);
      const bytes = next && this.#withMarks(checkout, next);
      if (bytes) overwriteIndex(next, bytes);
    } catch (error) {
      this.#noteFailure(checkout, error);
    }
  }

  stopWatching(): void {
    this.#isOver = true;
    for (const watcher of this.#watchers.values()) watcher.close();
  }

  /** Call after the run's last process has ended. Another live run that needs a mark sets it again. */
  async finish(): Promise<Warning[]> {
    this.stopWatching();
    const warnings: Warning[] = [];
    for (const checkout of this.checkouts) {
      try {
        const index = readIndexWithGitlinks(checkout.index);
        const isConcerned = index && gitlinksIn(index).some((entry) => this.#isConcerned(checkout, entry));
        if (isConcerned) warnings.push(...(await this.#liftHarmless(checkout)));
      } catch (error) {
        const effect = "so git does not see changes in its submodules until the next run has ended";
        const message = `${checkout.index} may still have assume-unchanged marks, ${effect}. ${messageOf(error)}`;
        warnings.push({ code: "INDEX_MARKS_LEFT", message });
      }
    }
    return [...this.#failures.values(), ...warnings];
  }

  async #liftHarmless(checkout: CheckoutIndex): Promise<Warning[]> {
    const { whatGitWouldRun } = await import("./obeyed.js");
    const site = this.run.baseline.site.afresh();
    let warnings: Warning[] = [];
    await waitingForLock(() => {
      const index = readIndexWithGitlinks(checkout.index);
      const entries = index ? gitlinksIn(index).filter((entry) => this.#isConcerned(checkout, entry)) : [];
      const kept = new Set<string>();
      warnings = [];
      for (const entry of entries) {
        const path = `${checkout.root}/${entry.name}`;
        // probe harmful-gitlink-stays-marked: undefined
        const file = whatGitWouldRun(site, this.run.baseline.holes, path);
        if (file) kept.add(entry.rawName);
        if (file) warnings.push(keptMarked(path, file));
        else if (entry.id !== (readBaseCommit(site.disk, path) ?? entry.id)) warnings.push(notStaged(path));
      }
      if (!index || entries.length === 0) return;
      const settle = (bytes: Buffer, entry: IndexEntry): void =>
        kept.has(entry.rawName) ? setGitlinkMark(bytes, entry) : liftMark(bytes, entry);
      replaceIndex(index, changedIndex(index, entries, settle));
    });
    return warnings;
  }

  /** Any other mark is the user's. */
  #isConcerned({ root }: CheckoutIndex, entry: IndexEntry): boolean {
    const path = `${root}/${entry.name}`;
    return isMarked(entry) ? hasGitlinkMark(entry) || this.#marked.has(path) : !this.#isProtected(path);
  }

  /** A git outside, or a program that writes the file itself, changes the index without the broker's asking. */
  #watch(checkout: CheckoutIndex): void {
    const directory = parentOf(checkout.index);
    if (this.#isOver || this.#watchers.has(directory) || !existsSync(directory)) return;
    try {
      const watcher = watch(directory, { persistent: false }, (_, name) => {
        // probe written-index-marked: false
        if (name === "index") void this.#markInPlace(checkout);
      });
      watcher.on("error", (error) => this.#noteFailure(checkout, error));
      this.#watchers.set(directory, watcher);
    } catch (error) {
      this.#noteFailure(checkout, error);
    }
  }

  async #markInPlace(checkout: CheckoutIndex): Promise<void> {
    try {
      await waitingForLock(() => {
        const index = this.#isOver ? undefined : readIndexWithGitlinks(checkout.index);
        const bytes = index && this.#withMarks(checkout, index);
        if (bytes) replaceIndex(index, bytes);
      });
    } catch (error) {
      this.#noteFailure(checkout, error);
    }
  }

  /** Undefined if none is missing. */
  #withMarks(checkout: CheckoutIndex, index: Index): Buffer | undefined {
    const pathOf = ({ name }: IndexEntry): string => `${checkout.root}/${name}`;
    const chosen = gitlinksIn(index).filter((entry) => this.#isConcerned(checkout, entry));
    for (const entry of chosen) this.#marked.add(pathOf(entry));
    return chosen.every(hasGitlinkMark) ? undefined : changedIndex(index, chosen, setGitlinkMark);
  }

  /** Whether the run can change neither the config of the repository there, nor which repository that is. */
  #isProtected(path: string): boolean {
    const { site, holes } = this.run.baseline;
    if (site.disk.trace(path).real !== path) return false;
    const isFixed = (file: string): boolean => holes.around(file) !== undefined;
    if (!isFixed(`${path}/.git/config`)) return false;
    const { own, common } = gitDirectoriesOf(site.disk, path);
    return isFixed(`${own}/commondir`) && isFixed(`${common}/config`);
  }

  #noteFailure({ index }: CheckoutIndex, error: unknown): void {
    const effect = "so a git outside may have entered a repository that the run could configure";
    const message = `The submodule entries in ${index} could not be watched or marked, ${effect}. ${messageOf(error)}`;
    this.#failures.set(index, { code: "GITLINKS_UNGUARDED", message });
  }
}

function keptMarked(path: string, file: string): Warning {
  const cause = `\`git status\` would enter ${path} and obey ${file}, which a run may have planted`;
  const remedy = `Look at that file, and then run \`git update-index --no-assume-unchanged ${shellWord(path)}\`.`;
  return { code: "GITLINK_MARKED", message: `${cause}. So git is told to pass over that directory. ${remedy}` };
}

function notStaged(path: string): Warning {
  const cause = "git passed over it during the run, since its config was not protected yet";
  const message = `${path} is at another commit than the index says: ${cause}. \`git add ${shellWord(path)}\` stages it now.`;
  return { code: "GITLINK_UNSTAGED", message };
}
