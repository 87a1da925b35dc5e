// The operator's side of the public API. Each part loads at its first call, so that a plain run never pays for it.
import { resolveSettings } from "../core/config/settings.js";
import type {
  DiffOptions,
  GcOptions,
  GcResult,
  RunChoice,
  RunDiff,
  UndoOptions,
  UndoResult,
} from "../core/contract/changes.js";
import type { CageConfig, ConfigOrigin } from "../core/contract/config.js";
import type {
  LogEntry,
  LogFilter,
  Requirements,
  Trust,
  LogVerdict,
  PublicKey,
  ReportVerdict,
  RunningRun,
  StopOptions,
  StopResult,
} from "../core/contract/evidence.js";
import type { AcceptOptions, AcceptResult, HeldChanges, HeldChoice } from "../core/contract/held.js";
import type { StoredItem } from "../core/contract/jobs.js";
import type { AllowOptions, AllowResult } from "../core/contract/live.js";
import type { CheckOptions, CheckResult, Diagnosis, ProbeOptions, SelftestResult } from "../core/contract/operator.js";
import type { Plan, Verdict } from "../core/contract/plan.js";
import type { ExplainedDenial, Report } from "../core/contract/report.js";
import type { Review } from "../core/contract/review.js";
import type { ProfileName } from "../core/contract/settings.js";

/** Lists every problem of a config, or of the promise that `loadConfig` gave. It starts and changes nothing. */
export async function check(
  config: CageConfig | Promise<CageConfig> = {},
  options: CheckOptions = {},
): Promise<CheckResult> {
  const [settled] = await Promise.allSettled([config]);
  const loaded = await import("./check.js");
  return loaded.checkConfig(settled, options);
}

/** Probes what this machine enforces. `ok` says whether the config can run here. */
export async function doctor(
  config: CageConfig | Promise<CageConfig> = {},
  options: ProbeOptions = {},
): Promise<Diagnosis> {
  const [settled] = await Promise.allSettled([config]);
  const loaded = await import("./doctor.js");
  return loaded.diagnose(settled, options);
}

/** Runs canaries under the config, on decoys, each beside an uncaged control. */
export async function selftest(config: CageConfig = {}, options: ProbeOptions = {}): Promise<SelftestResult> {
  const loaded = await import("./selftest.js");
  return loaded.runSelftest(resolveSettings(config, options), options.signal);
}

/** Whether a run could read and write each path now, and the rule that decides. */
export async function explain(config: CageConfig, paths: string[], origin: ConfigOrigin = {}): Promise<Verdict[]> {
  const loaded = await import("./preview.js");
  return loaded.explainUnder(resolveSettings(config, origin), paths);
}

/** The plan that a run would get now; with `argv`, that command's installation too. */
export async function plan(config: CageConfig = {}, options: ConfigOrigin & { argv?: string[] } = {}): Promise<Plan> {
  const loaded = await import("./preview.js");
  return loaded.planUnder(resolveSettings(config, options), options.argv);
}

/** Writes a commented starter config, by default the user's own, and returns its path. It never overwrites. */
export async function init(options: ConfigOrigin & { file?: string; profile?: ProfileName } = {}): Promise<string> {
  const loaded = await import("./init.js");
  return loaded.writeStarter(options);
}

export async function readLog(stateDir: string, options?: LogFilter): Promise<LogEntry[]> {
  const loaded = await import("../core/audit/log-reader.js");
  return loaded.readLog(stateDir, options);
}

export async function verifyLog(stateDir: string, options?: { head?: string; file?: string }): Promise<LogVerdict> {
  const loaded = await import("../core/audit/log-reader.js");
  return loaded.verifyLog(stateDir, options);
}

/** `report` is a report, a run's result, or either as JSON text. */
export async function verifyReport(report: unknown, trust: Trust, required?: Requirements): Promise<ReportVerdict> {
  const loaded = await import("../core/audit/verify.js");
  return loaded.verifyReport(report, trust, required);
}

export async function publicKey(stateDir: string): Promise<PublicKey> {
  const loaded = await import("../core/audit/keys.js");
  return loaded.publicKey(stateDir);
}

export async function listRuns(stateDir: string): Promise<RunningRun[]> {
  const loaded = await import("../core/audit/live.js");
  return loaded.listRuns(stateDir);
}

/** `id` may be cut short while it stays unique. */
export async function stopRun(stateDir: string, id: string, options?: StopOptions): Promise<StopResult> {
  const loaded = await import("./stop.js");
  return loaded.stopRun(stateDir, id, options);
}

/** What a run has been refused, while it lasts or afterwards. */
export async function readDenials(stateDir: string, choice: RunChoice = {}): Promise<ExplainedDenial[]> {
  const loaded = await import("./denials.js");
  return loaded.readDenials(stateDir, choice);
}

/** The same, and then each new denial, until the run ends. */
export async function* followDenials(stateDir: string, choice: RunChoice = {}): AsyncGenerator<ExplainedDenial> {
  const loaded = await import("./denials.js");
  yield* loaded.followDenials(stateDir, choice);
}

/** Gives a live run more hosts, and saves paths for the next start in its project. */
export async function allow(stateDir: string, options: AllowOptions): Promise<AllowResult> {
  const loaded = await import("./allow.js");
  return loaded.allow(stateDir, options);
}

/** All that is stored about a run: what it planted, changed and reached, what is held, and what it was refused. */
export async function review(stateDir: string, choice: DiffOptions = {}): Promise<Review> {
  const loaded = await import("./review.js");
  return loaded.reviewIn(stateDir, choice);
}

/** What a run with `undo` changed. */
export async function diff(stateDir: string, choice: DiffOptions = {}): Promise<RunDiff> {
  const loaded = await import("./changes.js");
  return loaded.diffIn(stateDir, choice);
}

/** Takes a run's changes back. `ok` is false, and nothing is changed, if something has changed since. */
export async function undo(stateDir: string, options: UndoOptions = {}): Promise<UndoResult> {
  const loaded = await import("./changes.js");
  return loaded.undoIn(stateDir, options);
}

/** Removes old snapshots, and kept homes whose workspace is gone. */
export async function gc(stateDir: string, options: GcOptions = {}): Promise<GcResult> {
  const loaded = await import("./changes.js");
  return loaded.gcIn(stateDir, options);
}

/** A run's changes to protected files that wait to be accepted. */
export async function held(stateDir: string, choice: HeldChoice = {}): Promise<HeldChanges> {
  const loaded = await import("./held.js");
  return loaded.heldIn(stateDir, choice);
}

/** Installs held changes. `ok` is false, and nothing is changed, if a file has changed since. */
export async function accept(stateDir: string, options: AcceptOptions = {}): Promise<AcceptResult> {
  const loaded = await import("./held.js");
  return loaded.acceptIn(stateDir, options);
}

/** For a report that could not be shown to anybody: the next run in its workspace tells of what it found planted. */
export async function tellAgain(stateDir: string, report: Report): Promise<void> {
  const loaded = await import("./untold.js");
  return loaded.tellAgainIn(stateDir, report);
}

/** The checkouts, conversations, snapshots and kept homes, with their sizes. */
export async function listStored(stateDir: string): Promise<StoredItem[]> {
  const loaded = await import("./stored-items.js");
  return loaded.listStored(stateDir);
}

/** The ids alone of what `listStored` lists, which is far quicker. */
export async function storedIds(stateDir: string, kind: "checkout" | "conversation"): Promise<string[]> {
  const loaded = await import("./stored-items.js");
  return loaded.storedIds(stateDir, kind);
}
