// A run's findings reach nobody if its terminal has closed, and are never made if its supervisor is killed. So each run
// keeps a record until its findings are handed over, and the next start in the same place tells of those that are left.
import { isatty } from "node:tty";
import { currentPidSpace, isRegistered } from "../../core/audit/live.js";
import { messageOf } from "../../core/base/errors.js";
import { isWithinAny } from "../../core/base/paths.js";
import { processStatus } from "../../core/base/processes.js";
import type { Report } from "../../core/contract/report.js";
import type { Findings, PlannedRun } from "../../core/run/feature.js";
import { Records } from "../../core/state/records.js";
import type { StartedRun } from "../baseline/baseline.js";
import { UNTOLD, type Unsearched, type UntoldRecord } from "../stored/kinds.js";

export const EARLIER = "PLANTED_EARLIER";
/** The warnings that tell of what a run left, and that no later run would give by itself. */
const TOLD_ONCE = ["PLANTED_INCOMPLETE", "GIT_REMOTES_CHANGED", "GITLINKS_UNGUARDED", EARLIER];
const STDERR = 2;

export class Untold {
  readonly #records: Records<UntoldRecord>;
  readonly #wasOnTerminal: boolean;

  constructor(
    private readonly planned: PlannedRun,
    private readonly run: StartedRun,
  ) {
    this.#records = new Records(run.stateDir, UNTOLD);
    this.#wasOnTerminal = planned.stdio[STDERR] === "inherit" && isatty(STDERR);
  }

  /** Call before the command starts. This run takes over what it tells, in case that nobody sees this run either. */
  async begin(): Promise<void> {
    const { trees } = this.run.baseline.site;
    const earlier = this.#leftBehind();
    const found: string[] = [];
    for (const [key, record] of earlier) found.push(...record.messages, ...(await this.#searchFor(key, record)));
    const messages = [...new Set(found)];
    const own = keyFor(this.run.id);
    // probe killed-run-leaves-record: remove
    this.#records.write(own, { trees, messages, unsearched: unsearchedOf(this.run) });
    for (const key of earlier.keys()) this.#records.remove(key);
    this.planned.cleanUp.ifNotStarted(() => this.#keep(messages));
    if (messages.length === 0) return;
    const warning = { code: EARLIER, message: messages.join(" ") };
    this.planned.warn(warning.code, warning.message);
    this.planned.request.onWarning?.(warning);
  }

  /** Call when the run's own search is done. */
  end(findings: Findings): void {
    // A terminal that has hung up no longer answers as one.
    // probe closed-terminal-noticed: false
    const isUnseen = this.#wasOnTerminal && !isatty(STDERR);
    const warnings = [...this.planned.warnings, ...findings.warnings];
    if (isUnseen) this.#keep(messagesAbout(this.run.id, { ...findings, warnings }));
    else this.planned.cleanUp.atEnd(() => this.#keep([]));
  }

  #keep(messages: string[]): void {
    const key = keyFor(this.run.id);
    try {
      if (messages.length > 0) this.#records.write(key, { trees: this.run.baseline.site.trees, messages });
      else this.#records.remove(key);
    } catch {
      // The first record stays, so a later start searches again.
    }
  }

  #leftBehind(): Map<string, UntoldRecord> {
    const { trees } = this.run.baseline.site;
    const left = new Map<string, UntoldRecord>();
    for (const key of this.#records.keys()) {
      const record = this.#records.read(key);
      if (!record) continue;
      const isHere =
        record.trees.some((tree) => isWithinAny(tree, trees)) || trees.some((tree) => isWithinAny(tree, record.trees));
      if (isHere && !(record.unsearched && this.#isSupervised(idIn(key), record.unsearched))) left.set(key, record);
    }
    return left;
  }

  #isSupervised(id: string, { supervisor }: Unsearched): boolean {
    const { boot, namespace } = currentPidSpace();
    if (supervisor.boot !== boot) return false;
    // A container that shares this stateDir has pids of its own.
    if (supervisor.namespace !== namespace) return isRegistered(this.run.stateDir, id);
    const status = processStatus(Number(supervisor.pid));
    return status?.startTime === supervisor.startTime && status.state !== "Z";
  }

  async #searchFor(key: string, { trees, unsearched }: UntoldRecord): Promise<string[]> {
    if (!unsearched) return [];
    const run = `Run ${idIn(key).slice(0, 8)} was killed before it could list what it planted`;
    try {
      const { searchAfterKill } = await import("./after-kill.js");
      const found = await searchAfterKill(this.planned.context.helper, this.run, trees, unsearched);
      const gaps = found.warnings.map(({ message }) => `${run}. ${message}`);
      if (found.planted.length === 0) return gaps;
      return [`${run}. These are new or changed since it began, so look at them first: ${pathsIn(found)}.`, ...gaps];
    } catch (error) {
      return [`${run}, and the search failed now: ${messageOf(error)} Look the workspace over before you use it.`];
    }
  }
}

/** Has the next start in that workspace tell of a report's findings. */
export function keepUntold(stateDir: string, workspace: string, report: Report): void {
  const messages = messagesAbout(report.id, report);
  const record = { trees: [workspace], messages };
  if (messages.length > 0) new Records(stateDir, UNTOLD).write(keyFor(report.id), record);
}

/** What the next start in the run's workspace would take over from it. */
export function untoldOf(stateDir: string, id: string): UntoldRecord | undefined {
  return new Records(stateDir, UNTOLD).read(keyFor(id));
}

function messagesAbout(id: string, findings: Findings): string[] {
  const run = `Nobody saw the end of run ${id.slice(0, 8)}`;
  const warnings = findings.warnings.filter(({ code }) => TOLD_ONCE.includes(code));
  const messages = warnings.map(({ code, message }) => (code === EARLIER ? message : `${run}. ${message}`));
  if (findings.planted.length === 0) return messages;
  const what = "It planted things that a tool outside the cage would run or obey. Look at them first";
  return [...messages, `${run}. ${what}: ${pathsIn(findings)}.`];
}

function pathsIn({ planted, plantedReasons = {} }: Findings): string {
  return planted.map((path) => `${path} (${plantedReasons[path] ?? ""})`).join("; ");
}

function unsearchedOf({ startedAt, baseline }: StartedRun): Unsearched {
  const holes = baseline.holes.all.filter(({ path }) => isWithinAny(path, baseline.site.trees));
  const pathsOf = (kind: string): string[] => holes.filter((hole) => hole.kind === kind).map(({ path }) => path);
  const startTime = processStatus(process.pid)?.startTime ?? "";
  return {
    startedAt: startedAt.toISOString(),
    supervisor: { ...currentPidSpace(), pid: String(process.pid), startTime },
    protectedPaths: pathsOf("protected"),
    secretPaths: pathsOf("secret"),
  };
}

function keyFor(id: string): string {
  return `${id}.json`;
}

function idIn(key: string): string {
  return key.slice(0, -".json".length);
}
