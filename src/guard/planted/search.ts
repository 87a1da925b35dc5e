import { messageOf } from "../../core/base/errors.js";
import { nameOf, parentOf, isWithinAny } from "../../core/base/paths.js";
import type { Warning } from "../../core/contract/errors.js";
import type { Hole } from "../../core/contract/plan.js";
import type { GitRepository } from "../../core/git/repository.js";
import type { Session } from "../../core/helper/session.js";
import { NAME, type Find } from "../../core/helper/walk.js";
import type { Disk } from "../../core/policy/disk.js";
import { openGitDirectory } from "../../core/policy/git/open.js";
import type { Holes } from "../../core/policy/holes.js";
import type { Site } from "../../core/policy/site.js";
import { ListedFiles } from "../../core/policy/startup/listed.js";
import type { StartedRun } from "../baseline/baseline.js";
import type { GitAfterRun } from "../history/after-run.js";
import type { Directory } from "../history/run-commits.js";
import type { Entry } from "../history/users-history.js";

/** What every check for planted files works with. */
export interface Search {
  run: StartedRun;
  /** With a view of the disk that began after the run. */
  site: Site;
  disk: Disk;
  trees: string[];
  git: GitAfterRun;
  guarded: GuardedPaths;
  /** A ctime from this on is the run's. */
  sinceMs: number;
  /** Overrules a ctime, where the run has snapshots. */
  isUnchanged(path: string): boolean;
  /** Whether the index and the refs from before the run are at hand. After a kill, they are not. */
  knowsPast: boolean;
  /** Walks these directories as the survey would, and notes what it cannot search. */
  walk(roots: string[]): Promise<Find[]>;
  /** The symbolic links in these directories. */
  linksIn(roots: string[]): Promise<string[]>;
  findings: Findings;
}

/** A git directory before and after the run. */
export interface GitChange extends Directory {
  common: string;
  checkout: string | undefined;
  /** The names in it that were added, changed or removed. */
  changed: string[];
}

export const GITLINK = "160000";
const NAMES_AT_ONCE = 500;
/** No file can have a longer name. */
const LONGEST_NAME = 255;

/** This git can read the git directory and what that relies on, and none of the checkout. */
export function gitIn({ run, disk, site }: Search, { after, common }: GitChange): GitRepository {
  return openGitDirectory(run.runGit, { disk, homeRoot: site.settings.homeRoot }, { own: after.directory, common });
}

/** What a run has planted, and what could not be checked. */
export class Findings {
  /** For each path, what would happen because of it. */
  readonly reasons = new Map<string, string>();
  /** Start-up files that a check has read, and found harmless. */
  readonly harmless = new Set<string>();
  readonly gaps = new Set<string>();
  readonly warnings: Warning[] = [];

  /** A path keeps its first reason. */
  add(path: string, reason: string): void {
    if (!this.reasons.has(path)) this.reasons.set(path, reason);
  }

  /** A check that fails gives undefined and leaves a gap, and the other checks go on. */
  async attempt<Result>(check: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await check();
    } catch (error) {
      // probe git-failure-announced: remove
      this.gaps.add(messageOf(error));
      return undefined;
    }
  }
}

/** The paths that the run could not write itself, and so must not get written or stored by the user's git. */
export class GuardedPaths {
  /** A file in the place of one of these would replace the directory, and the hole with it. */
  readonly #above = new Set<string>();
  readonly #startup: ListedFiles;

  /** `holes` are those within the writable trees. */
  constructor(
    private readonly site: Site,
    private readonly holes: Holes,
    private readonly lifted: string[],
    private readonly session: Session,
  ) {
    this.#startup = new ListedFiles(site);
    for (const { path } of holes.all) {
      for (let at = parentOf(path); at !== "/" && !this.#above.has(at); at = parentOf(at)) this.#above.add(at);
    }
  }

  holeAround(path: string): Hole | undefined {
    return this.holes.around(path);
  }

  hasHoleBelow(directory: string): boolean {
    return this.#above.has(directory);
  }

  /** Those that exist, relative to the checkout. */
  secretsBelow(checkout: string): string[] {
    const secrets = this.holes
      .allBeneath(checkout)
      .filter(({ kind, path }) => kind === "secret" && this.site.disk.stat(path));
    return secrets.map(({ path }) => path.slice(checkout.length + 1));
  }

  /** Those of a checkout's entries that stand for a secret or a protected file, each with which of the two it is. */
  async among<Each extends Entry>(checkout: string, entries: Each[]): Promise<Map<Each, Hole["kind"]>> {
    const reserved = await this.#reservedAmong(entries.map(({ name }) => nameOf(`/${name}`)));
    const kinds = new Map<Each, Hole["kind"]>();
    for (const entry of entries) {
      const kind = this.#kindOf(checkout, entry, reserved);
      if (kind) kinds.set(entry, kind);
    }
    return kinds;
  }

  #kindOf(checkout: string, { name, mode }: Entry, reserved: Set<string>): Hole["kind"] | undefined {
    const path = `${checkout}/${name}`;
    const hole = this.holes.around(path);
    if (hole) return hole.kind;
    // A submodule leaves the directory as it is.
    if (mode === GITLINK) return undefined;
    if (this.#above.has(path) || this.#startup.covers(name)) return "protected";
    if (!reserved.has(nameOf(path)) || this.lifted.includes(path)) return undefined;
    // One that is in a tree and is no hole is the run's own file.
    return isWithinAny(path, this.site.trees) && this.site.disk.stat(path) ? undefined : "secret";
  }

  /** The secrets' names that no run may create beside another. The others are too common among test files. */
  async #reservedAmong(all: string[]): Promise<Set<string>> {
    const names = [...new Set(all)].filter((name) => name !== "" && name.length <= LONGEST_NAME);
    const reserved = new Set<string>();
    for (let at = 0; at < names.length; at += NAMES_AT_ONCE) {
      for (const [name, flags] of await this.session.nameFlags(names.slice(at, at + NAMES_AT_ONCE))) {
        if (flags & NAME.reserved) reserved.add(name);
      }
    }
    return reserved;
  }
}
