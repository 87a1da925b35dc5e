import { isWithin } from "../base/names.js";
import { isWithinAny } from "../base/paths.js";
import type { Settings } from "../contract/settings.js";
import { homeName } from "../state/homes.js";
import { statePath } from "../state/kind.js";
import { HOMES } from "../state/kinds.js";
import { tmpRootIn } from "../state/kept-tmp.js";
import { projectAt, type Project } from "../state/projects.js";
import type { PolicyData } from "./data.js";
import { Disk, type Trace } from "./disk.js";

/** The user's trees that a run may write, all by real path. */
export interface Trees {
  /** The user's own checkout, where the profile works in one. */
  workspace: string | undefined;
  /** The git directory of a linked worktree or a submodule, which lies outside the workspace. */
  gitDirectory: string | undefined;
  /** Checkouts around the workspace. One was the workspace until a run made a `.git` nearer to the current directory. */
  outerCheckouts: string[];
  /** The further workspaces of `addDirs`. */
  added?: AddedWorkspace[];
  allowlist: string[];
  /** It takes the place of the user's workspace. Nothing in it is the user's, so it is one of the run's own directories. */
  checkout?: CheckoutRoots | undefined;
}

export interface AddedWorkspace {
  path: string;
  /** As for the first workspace. */
  gitDirectory: string | undefined;
}

/** A disposable copy of a repository, or a conversation's workspace, in `stateDir`. */
export interface CheckoutRoots {
  path: string;
  /** Where its kept homes lie, so that they go when it does. Without it, each run has a fresh HOME. */
  homes?: string | undefined;
  baseCommit?: string;
}

/** Where a run takes place: what every source of the policy reads, and none changes. */
export class Site {
  /** The user's workspace, and then those of `addDirs`. */
  readonly workspaces: string[];
  /** Their git directories that lie outside them. */
  readonly gitDirectories: string[];
  /** The workspaces, those git directories and the allowlist. */
  readonly trees: string[];
  readonly stateDir: string;
  readonly workspaceRoot: string;
  /** runcage's own place in /tmp. */
  readonly tmpRoot: string;
  /** The user's workspace, as it is known wherever it has been moved. */
  readonly project: Project | undefined;
  /** The HOME that the runs in one workspace share, in a profile that keeps one. */
  readonly keptHome: string | undefined;
  /** The run's own directories that outlast it: the kept HOME and the checkout. They are open though they lie in a hole. */
  readonly keptDirectories: string[];

  constructor(
    readonly settings: Settings,
    readonly data: PolicyData,
    readonly roots: Trees,
    readonly disk: Disk = new Disk(),
  ) {
    const { workspace, gitDirectory, added = [], allowlist, checkout } = roots;
    this.workspaces = distinct([workspace, ...added.map(({ path }) => path)]);
    this.gitDirectories = distinct([gitDirectory, ...added.map((each) => each.gitDirectory)]);
    this.trees = distinct([...this.workspaces, ...this.gitDirectories, ...allowlist]);
    this.stateDir = disk.trace(settings.stateDir).real;
    this.workspaceRoot = disk.trace(settings.workspaceRoot).real;
    this.tmpRoot = tmpRootIn(disk.trace("/tmp").real);
    const keepsHome = settings.traits.usersWorkspace && (!checkout || checkout.homes !== undefined);
    this.project = workspace === undefined ? undefined : projectAt(this.stateDir, workspace);
    const lasting = keepsHome ? (checkout?.path ?? this.project?.name ?? workspace) : undefined;
    const homes = checkout?.homes ?? statePath(this.stateDir, HOMES);
    this.keptHome = lasting && `${homes}/${homeName(lasting, settings.agent)}`;
    this.keptDirectories = [this.keptHome, checkout?.path].filter((path) => path !== undefined);
  }

  /** The same site with a new view of the disk. */
  afresh(): Site {
    return new Site(this.settings, this.data, this.roots);
  }

  /** Where runs have their own directories. */
  get runAreas(): string[] {
    return [this.stateDir, this.workspaceRoot, this.tmpRoot];
  }

  /** All that this run can write and that outlasts it. */
  get lastingTrees(): string[] {
    return [...this.trees, ...this.keptDirectories];
  }

  holdsTree(path: string): boolean {
    return this.trees.some((tree) => isWithin(tree, path));
  }

  /** Whether a run can write there, this one or another with the same state. */
  isWritableByRuns(path: string): boolean {
    return isWithinAny(path, this.trees) || isWithinAny(path, this.runAreas);
  }

  /** Whether a run may have made the link or the script at `path`, which must then not decide what is granted. */
  // probe left-links-untrusted: false
  mayBeLeftByRun(path: string): boolean {
    // probe outer-checkout-untrusted: without isWithinAny(path, this.roots.outerCheckouts)
    return this.isWritableByRuns(path) || isWithinAny(path, this.roots.outerCheckouts);
  }

  /** Where a path leads, unless a run could have had a say in that: what a run leaves behind grants nothing. */
  trustedTrace(path: string): Trace | undefined {
    const trace = this.disk.trace(path);
    const trusted = !this.isWritableByRuns(trace.real) && !trace.links.some((link) => this.mayBeLeftByRun(link.path));
    return trusted && trace.stats ? trace : undefined;
  }
}

function distinct(paths: (string | undefined)[]): string[] {
  return [...new Set(paths)].filter((path) => path !== undefined);
}
