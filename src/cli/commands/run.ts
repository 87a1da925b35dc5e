import { type CageConfig, createCage, type Report } from "../../index.js";
import { withConfig } from "../config.js";
import type { Flags } from "../flags.js";
import { catchSignals, type Interruption, signalStatus } from "../signals.js";
import { suspendJob } from "../suspend.js";

export async function main(flags: Flags, argv: string[]): Promise<number> {
  const interruption = catchSignals();
  const reportFile = flags.report?.at(-1);
  const saveReport = reportFile && (await import("../report-file.js")).prepareReportFile(reportFile);
  try {
    return await withConfig(flags, async (config) => {
      const report = await runCaged(config, argv, interruption);
      const status = exitStatus(report, interruption.received);
      const hasNews = status !== 0 || report.planted.length > 0 || report.warnings.length > 0;
      if (hasNews) (await import("../aftermath.js")).printAftermath(report);
      if (saveReport) saveReport(report);
      return status;
    });
  } catch (error) {
    if (interruption.received && (error as { code?: string }).code === "CANCELLED") {
      return signalStatus(interruption.received);
    }
    throw error;
  }
}

async function runCaged(config: CageConfig, argv: string[], interruption: Interruption): Promise<Report> {
  const cage = await createCage(config, { checkPaths: false });
  try {
    const live = await cage.spawn(argv, {
      stdio: "inherit",
      signal: interruption.signal,
      onSuspend: suspendJob,
    });
    interruption.forward = (name) => {
      if (name === "SIGINT" || name === "SIGQUIT") live.interrupt();
      else live.stop().catch(() => undefined); // The same failure comes through `result`.
    };
    const report = await live.result;
    // A reader that never takes the rest of the output must not make this process immune to signals.
    await new Promise<void>((resolve, reject) => {
      interruption.forward = () => resolve();
      if (report.outcome === "cancelled") setTimeout(resolve, 1000);
      live.flushed.then(resolve, reject);
    });
    return report;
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
      return 124;
    case "stdin-failed":
    case "lost":
      return 125;
  }
}
