import { isatty } from "node:tty";
import { type CageConfig, createCage, directoriesOf, type Report, tellAgain } from "../../index.js";
import { withConfig } from "../shared/config.js";
import { emit, emitLast, handsOutReport, listeners } from "../shared/events.js";
import { type Flags, UsageError } from "../shared/flags.js";
import { printMissingGh, printMissingPreset, printOpening } from "../shared/opening.js";
import { hasLostStderr, printJson, STDERR } from "../shared/output.js";
import { progressPrinter } from "../shared/progress.js";
import { catchSignals, type Interruption, signalStatus, suspendJob } from "../shared/signals.js";

export async function main(flags: Flags, argv: string[]): Promise<number> {
  const interruption = catchSignals();
  const saveReport = await reportSaver(flags.report?.at(-1));
  let signed: Report | undefined;
  try {
    return await withConfig(flags, async (config) => {
      const { report, cutShort, told, output } = await runCaged(config, argv, interruption, flags);
      signed = report;
      const status = exitStatus(report, interruption.received);
      await tellAftermath(report, config, status, told);
      saveReport?.(report);
      // probe lost-output-told-again: false
      if (hasLostStderr()) await tellAgain(directoriesOf(config).stateDir, report);
      if (cutShort instanceof Error) throw cutShort;
      const result = { ...report, ...output, ok: status === 0 && !cutShort };
      if (flags.json) printJson(result);
      emitLast({ type: "result", ...result });
      return cutShort && status === 0 ? signalStatus(cutShort) : status;
    });
  } catch (error) {
    const signal = (error as { code?: string }).code === "CANCELLED" ? interruption.received : undefined;
    // A person who has pressed Ctrl-C needs no message.
    if (signal && !(flags.json ?? flags.events)) return signalStatus(signal);
    const { printFailure } = await import("../shared/failure.js");
    printFailure(error, "run", Boolean(flags.json), signed && { started: true, reason: "other", report: signed });
    return signal ? signalStatus(signal) : 125;
  }
}

async function tellAftermath(report: Report, config: CageConfig, status: number, told: string[]): Promise<void> {
  const hasNews = status !== 0 || report.planted.length > 0 || report.warnings.length > 0 || report.changes;
  const hadAgent = config.agent !== undefined;
  if (!hasNews && !hadAgent) return;
  const { printAftermath } = await import("../shared/aftermath.js");
  // An agent's screen may have wiped what was said before it started. What has no copy mattered only then.
  const isRepeated = (code: string): boolean => hadAgent && isatty(STDERR) && code !== "UNDO_INCOMPLETE";
  const warnings = report.warnings.filter(({ code, message }) => !told.includes(message) || isRepeated(code));
  printAftermath({ ...report, warnings }, hadAgent);
}

async function reportSaver(file: string | undefined): Promise<((report: Report) => void) | undefined> {
  if (file === undefined) return undefined;
  const { prepareReportFile } = await import("../shared/report-file.js");
  return prepareReportFile(file);
}

interface Finished {
  report: Report;
  /** What kept the end of the output from its reader after the report was signed: a failure, or a signal. */
  cutShort: Error | NodeJS.Signals | undefined;
  /** The messages of the warnings that were printed before the command started. */
  told: string[];
  /** With `--json`. */
  output: { stdout: string; stderr: string } | undefined;
}

async function runCaged(
  config: CageConfig,
  argv: string[],
  interruption: Interruption,
  flags: Flags,
): Promise<Finished> {
  const told: string[] = [];
  const checkout = flags.checkout?.at(-1);
  if (checkout && flags.workspace) throw new UsageError("--checkout takes the place of --workspace. Drop one of them.");
  const capture = flags.json && (await import("../shared/capture.js"));
  const listening = listeners();
  const cage = await createCage(config, { checkPaths: false });
  printMissingPreset(config, argv);
  printMissingGh(config, argv);
  try {
    const live = await cage.spawn(argv, {
      ...listening,
      stdio: "inherit",
      ...capture?.captureOptions(config),
      ...(checkout && { checkout: { id: checkout }, patchDigest: handsOutReport(flags) }),
      signal: interruption.signal,
      label: flags.label?.at(-1),
      onSuspend: suspendJob,
      onAgentStart: printOpening,
      onSnapshotProgress: progressPrinter(),
      onWarning(warning) {
        told.push(warning.message);
        listening.onWarning?.(warning);
      },
    });
    emit({ type: "started", id: live.id });
    const output = capture?.captureOutput(live);
    interruption.forward = (name) => {
      if (name === "SIGINT" || name === "SIGQUIT") live.interrupt();
      else live.stop().catch(() => undefined); // The same failure comes through `result`.
    };
    const report = await live.result;
    // A reader that never takes the rest of the output must not make this process immune to signals.
    const cutShort = await new Promise<Finished["cutShort"]>((resolve) => {
      interruption.forward = resolve;
      if (report.outcome === "cancelled") setTimeout(() => resolve(undefined), 1000);
      live.flushed.then(() => resolve(undefined), resolve);
    });
    return { report, cutShort, told, output: await output };
  } finally {
    await cage.close();
  }
}

function exitStatus(report: Report, received: NodeJS.Signals | undefined): number {
  switch (report.outcome) {
    case "exited":
      return report.exitCode;
    case "signaled":
      return signalStatus(report.signal);
    case "cancelled":
      return signalStatus(received ?? "SIGTERM");
    case "timeout":
    case "output-limit":
    case "cpu-limit":
    case "memory-limit":
    case "task-limit":
    case "disk-limit":
    case "request-limit":
      return 124;
    case "stdin-failed":
    case "output-failed":
    case "lost":
      return 125;
  }
}
