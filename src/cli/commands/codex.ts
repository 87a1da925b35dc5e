import { type CageConfig, CageError, type CodexReply, createCage, type Report } from "../../index.js";
import { printAgentAftermath } from "../shared/aftermath.js";
import { absolute } from "../shared/arguments.js";
import { withConfig } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import { print, printJson, STDERR } from "../shared/output.js";
import { printWait, printWarning } from "../shared/progress.js";
import { printAnswer, readPrompt } from "../shared/prompt.js";
import { prepareReportFile } from "../shared/report-file.js";
import { catchSignals } from "../shared/signals.js";

export function main(flags: Flags): Promise<number> {
  const reportFile = flags.report?.at(-1);
  const saveReport = reportFile && prepareReportFile(reportFile);
  return withConfig(flags, async (config) => {
    const conclude = (report: Report, unexplained = false): void => {
      printAgentAftermath(report, unexplained);
      if (saveReport) saveReport(report);
    };
    const reply = await ask(config, flags).catch((error: unknown) => {
      if (error instanceof CageError && error.report)
        conclude(error.report, error.reason === "other" && config.profile !== "text");
      throw error;
    });
    if (flags.json) printJson(reply);
    else printAnswer(reply.answer);
    if (reply.workspace) print(STDERR, `runcage: the workspace is kept at ${reply.workspace}`);
    conclude(reply.report);
    return 0;
  });
}

async function ask(config: CageConfig, flags: Flags): Promise<CodexReply> {
  const { signal } = catchSignals();
  const cage = await createCage({ codex: {}, ...config });
  try {
    const prompt = await readPrompt(signal);
    const files = flags.file?.map(absolute);
    const label = flags.label?.at(-1);
    return await cage.codex({
      prompt,
      files,
      label,
      keepWorkspace: flags["keep-workspace"] !== undefined,
      signal,
      onWait: printWait,
      onWarning: printWarning,
    });
  } finally {
    await cage.close();
  }
}
