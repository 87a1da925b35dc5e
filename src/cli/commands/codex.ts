import { isUtf8 } from "node:buffer";
import { addAbortSignal } from "node:stream";
import { isatty } from "node:tty";
import { printable } from "../../base/printable.js";
import { type CageConfig, CageError, type CodexReply, createCage, type Report } from "../../index.js";
import { printAftermath } from "../aftermath.js";
import { absolute } from "../arguments.js";
import { withConfig } from "../config.js";
import { type Flags, UsageError } from "../flags.js";
import { print, printJson, STDERR, STDOUT, write } from "../output.js";
import { prepareReportFile } from "../report-file.js";
import { catchSignals } from "../signals.js";

const LARGEST_PROMPT = 64 * 2 ** 20;

export function main(flags: Flags): Promise<number> {
  const reportFile = flags.report?.at(-1);
  const saveReport = reportFile && prepareReportFile(reportFile);
  return withConfig(flags, async (config) => {
    const conclude = (report: Report, unexplained = false): void => {
      // At every start Codex tries a few files that it can do without. They must not pass for the cause of a failure.
      const denials = report.denials.filter(({ operation }) => unexplained || operation === "connect");
      printAftermath({ ...report, denials });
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
    return await cage.codex({ prompt, files, keepWorkspace: flags["keep-workspace"] !== undefined, signal });
  } finally {
    await cage.close();
  }
}

async function readPrompt(signal: AbortSignal): Promise<string> {
  if (isatty(0)) print(STDERR, "runcage: type the prompt, then Ctrl-D");
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of addAbortSignal(signal, process.stdin) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > LARGEST_PROMPT) throw new UsageError("The prompt is over 64 MiB. Use --file.");
      chunks.push(chunk);
    }
  } catch (error) {
    throw signal.aborted ? new CageError("CANCELLED", "A signal came before the prompt was complete.") : error;
  }
  const bytes = Buffer.concat(chunks);
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw new UsageError("The prompt is not UTF-8 text. Convert it, or attach it with --file.");
  }
  return bytes.toString().replace(/^\ufeff/, "");
}

/** A pipe gets the answer as it is. A terminal would obey the escapes in it. */
function printAnswer(answer: string): void {
  const text = isatty(STDOUT) ? answer.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, printable) : answer;
  write(STDOUT, text.endsWith("\n") ? text : `${text}\n`);
}
