import type { Warning } from "../base/errors.js";
import { isWithin } from "../base/names.js";
import type { Hole } from "../contract/plan.js";
import type { Settings } from "../contract/settings.js";
import type { PolicyData, Size } from "./data.js";
import { Disk, type Trace } from "./disk.js";
import { Holes } from "./holes.js";
import { isWithinAny } from "../base/paths.js";

/** What one survey has learnt so far. Each part of the policy adds to it. */
export class Survey {
  readonly disk = new Disk();
  readonly holes = new Holes();
  readonly warnings: Warning[] = [];
  readonly lifted: string[] = [];
  /** Holes that exist, and have not yet been searched for links and further names. */
  readonly unsearched: (Hole & Size)[] = [];
  /** The user's writable trees, by real path: a `project` workspace, its git directory and the allowlist. */
  readonly trees: string[] = [];
  /** Checkouts around the workspace. One was the workspace until a run made a `.git` nearer to the current directory. */
  readonly outerCheckouts: string[] = [];
  readonly stateDir: string;
  readonly workspaceRoot: string;
  /** runcage's own place in /tmp. */
  readonly tmpRoot: string;

  constructor(
    readonly settings: Settings,
    readonly data: PolicyData,
  ) {
    this.stateDir = this.disk.trace(settings.stateDir).real;
    this.workspaceRoot = this.disk.trace(settings.workspaceRoot).real;
    this.tmpRoot = `${this.disk.trace("/tmp").real}/runcage-${process.geteuid?.()}`;
  }

  /** Where runs have their own directories. What lies there is never surveyed. */
  get runAreas(): string[] {
    return [this.stateDir, this.workspaceRoot, this.tmpRoot];
  }

  close(path: string, rule: string, size: Size = {}): void {
    this.addHole(this.disk.trace(path), "secret", rule, size);
  }

  protect(path: string, rule: string): void {
    this.addHole(this.disk.trace(path), "protected", rule);
  }

  /** For a path that a run could have chosen. What it points to is no hole if that would shut a whole writable tree. */
  addFound(path: string, kind: Hole["kind"], rule: string): void {
    const trace = this.disk.trace(path);
    const last = trace.links.at(-1);
    if ((kind === "secret" && !last) || !this.holdsTree(trace.real)) this.addHole(trace, kind, rule);
    else if (last) this.holes.addTrace({ ...trace, real: last.path }, "protected", rule);
  }

  addHole(trace: Trace, kind: Hole["kind"], rule: string, size: Size = {}): void {
    const known = this.holes.around(trace.real);
    this.holes.addTrace(trace, kind, rule);
    const covered = known?.kind === "secret" || (known?.path === trace.real && known.kind === kind);
    if (trace.stats && !covered) this.unsearched.push({ path: trace.real, kind, rule, ...size });
  }

  /** Keeps a `.git` in place whose loss would widen the next plan. A directory stays where a hole lies in it. */
  pinCheckout(checkout: string): void {
    const dotGit = `${checkout}/.git`;
    const path = this.disk.stat(dotGit)?.isDirectory() ? `${dotGit}/runcage` : dotGit;
    this.holes.add({ path, kind: "protected", rule: "git-config" });
  }

  holdsTree(path: string): boolean {
    return this.trees.some((tree) => isWithin(tree, path));
  }

  /** Whether a run can write there, this one or another with the same state. */
  isWritableByRuns(path: string): boolean {
    return isWithinAny(path, this.trees) || isWithinAny(path, this.runAreas);
  }

  /** Whether a run may have made the link or the script at `path`, which must then not decide what is granted. */
  mayBeLeftByRun(path: string): boolean {
    return this.isWritableByRuns(path) || isWithinAny(path, this.outerCheckouts);
  }

  /** Where a path leads, unless a run could have had a say in that: what a run leaves behind grants nothing. */
  trustedTrace(path: string): Trace | undefined {
    const trace = this.disk.trace(path);
    const trusted = !this.isWritableByRuns(trace.real) && !trace.links.some((link) => this.mayBeLeftByRun(link.path));
    return trusted && trace.stats ? trace : undefined;
  }

  warn(code: string, message: string, key?: Warning["key"]): void {
    this.warnings.push(key ? { code, message, key } : { code, message });
  }
}
