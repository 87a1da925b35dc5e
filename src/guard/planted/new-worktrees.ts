// `git worktree add` leaves pointers and a copy of every start-up file. They are no news if they say only what the user's own do.
import { constants } from "node:fs";
import { isBelow, nameOf, parentOf } from "../../core/base/paths.js";
import { readLink } from "../../core/fs/read.js";
import { readGitConfig } from "../../core/policy/git/config.js";
import { pointerText, readPointer } from "../../core/policy/git/pointers.js";
import { isSame, versionAt } from "../files/versions.js";
import { isPlain } from "./git-skipped.js";
import type { Search } from "./search.js";

interface Worktree {
  checkout: string;
  own: string;
  common: string;
}

/** The worktrees that the run added to a repository whose config and hooks it could not write. */
export class NewWorktrees {
  readonly #all: Worktree[];

  constructor(private readonly search: Search) {
    const { run, disk, guarded } = search;
    const commons = new Set([...run.baseline.git.values()].map(({ common }) => common)).add(`${run.workspace}/.git`);
    this.#all = [...commons]
      .filter((common) => guarded.holeAround(`${common}/config`))
      .flatMap((common) => disk.list(`${common}/worktrees`).flatMap((id) => this.#soundAt(common, id)));
  }

  /** Whether a file that the run made is just what git makes for such a worktree. */
  async explains(path: string): Promise<boolean> {
    for (const worktree of this.#all) {
      const { checkout, own } = worktree;
      if ([`${checkout}/.git`, `${own}/gitdir`, `${own}/commondir`].includes(path)) return true;
      if (path === `${own}/config.worktree`) return this.#isHarmlessConfig(worktree, path);
      if (isBelow(path, checkout) && (await this.#isUsers(worktree, path.slice(checkout.length + 1)))) return true;
    }
    return false;
  }

  #soundAt(common: string, id: string): Worktree | [] {
    const { disk } = this.search;
    const own = `${common}/worktrees/${id}`;
    const dotGit = readPointer(disk, `${own}/gitdir`);
    if (dotGit === undefined || nameOf(dotGit) !== ".git") return [];
    const pointers: [file: string, target: string][] = [
      [`${own}/commondir`, common],
      [dotGit, own],
    ];
    // probe new-worktree-points-home: true
    const isSound = pointers.every(([file, target]) => leadsStraight(this.search, file, target));
    return isSound ? { checkout: parentOf(dotGit), own, common } : [];
  }

  /** git copies the settings of the worktree in which it was started. */
  #isHarmlessConfig({ common }: Worktree, path: string): boolean {
    const { disk } = this.search;
    const settings = readGitConfig(disk, path);
    const isOnlyPlain = settings.length > 0 && settings.every((each) => isPlain(each) && each.key !== "core.worktree");
    return isOnlyPlain || this.#isCopyOf(path, `${common}/config.worktree`);
  }

  async #isUsers(worktree: Worktree, name: string): Promise<boolean> {
    const { checkout, common } = worktree;
    const { run, git, disk, knowsPast } = this.search;
    const path = `${checkout}/${name}`;
    if (disk.stat(path)?.isDirectory()) return this.#holdsOnlyUsers(worktree, name);
    const known = [...run.baseline.git.values()].filter((each) => each.common === common && each.checkout);
    if (known.some((each) => this.#isCopyOf(path, `${each.checkout}/${name}`))) return true;
    const version = versionAt(path);
    if (!version || !knowsPast || known.length === 0 || disk.stat(path)?.nlink !== 1) return false;
    const history = await git.historyOf(common);
    return history.users().has(name, version);
  }

  async #holdsOnlyUsers(worktree: Worktree, directory: string): Promise<boolean> {
    const path = `${worktree.checkout}/${directory}`;
    if (!this.search.disk.allows(path, constants.R_OK | constants.X_OK)) return false;
    for (const name of this.search.disk.list(path)) {
      if (!(await this.#isUsers(worktree, `${directory}/${name}`))) return false;
    }
    return true;
  }

  #isCopyOf(path: string, original: string): boolean {
    const { guarded } = this.search;
    // probe new-worktree-copies-the-users: remove
    if (!guarded.holeAround(original)) return false;
    const target = readLink(path);
    if (target !== undefined) return target === readLink(original);
    const version = versionAt(path);
    return version !== undefined && isSame(version, versionAt(original));
  }
}

/** A link on the way could be turned elsewhere later. */
export function leadsStraight({ disk }: Search, file: string, target: string): boolean {
  const text = pointerText(disk, file);
  const trace = text === undefined ? undefined : disk.trace(text);
  return disk.trace(file).links.length === 0 && trace?.real === target && trace.links.length === 0;
}
