import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { isatty } from "node:tty";
import { messageOf } from "../../core/base/errors.js";
import { fsPath } from "../../core/base/names.js";
import {
  CageError,
  createCage,
  type AgentName,
  type Cage,
  type Checkout,
  type Report,
  type TurnReply,
} from "../../index.js";
import { printAgentAftermath } from "../shared/aftermath.js";
import { absolute } from "../shared/arguments.js";
import { withConfig } from "../shared/config.js";
import { UsageError, type Flags } from "../shared/flags.js";
import { print, printJson, STDERR, STDOUT, write } from "../shared/output.js";
import { preparePatchFile, RescuedPatch, type PatchFile } from "../shared/patch-file.js";
import { printWait, printWarning } from "../shared/progress.js";
import { printAnswer, readPrompt } from "../shared/prompt.js";
import { prepareReportFile } from "../shared/report-file.js";
import { catchSignals } from "../shared/signals.js";
import { turnPrinter } from "../shared/turn-progress.js";

/** The command line, checked. */
interface Task {
  flags: Flags;
  agent: AgentName;
  schema: object | undefined;
  patchFile: PatchFile | undefined;
  signal: AbortSignal;
  conclude(report: Report, unexplained?: boolean): void;
}

const LARGEST_SCHEMA = 2 ** 20;

export function main(flags: Flags): Promise<number> {
  const stray = ["ref", "patch"].find((name) => flags[name] && !flags.repo);
  if (stray) throw new UsageError(`--${stray} has no meaning without --repo DIR`);
  const schemaFile = flags.schema?.at(-1);
  const patchPath = flags.patch?.at(-1);
  const reportFile = flags.report?.at(-1);
  const schema = schemaFile === undefined ? undefined : readSchemaFile(absolute(schemaFile));
  const patchFile = patchPath === undefined ? undefined : preparePatchFile(patchPath);
  const saveReport = reportFile && prepareReportFile(reportFile);
  const conclude = (report: Report, unexplained = false): void => {
    printAgentAftermath(report, unexplained);
    if (saveReport) saveReport(report);
  };
  return withConfig(flags, async (config) => {
    if (config.agent === undefined) throw new UsageError("Name the agent: --agent codex, claude or gemini");
    const { signal } = catchSignals();
    const cage = await createCage(config);
    const task = { flags, agent: config.agent as AgentName, schema, patchFile, signal, conclude };
    await ask(cage, task).finally(() => cage.close());
    return 0;
  });
}

async function ask(cage: Cage, task: Task): Promise<void> {
  const prompt = await readPrompt(task.signal);
  const repo = task.flags.repo?.at(-1);
  const checkout =
    repo === undefined ? undefined : await cage.checkout({ repo: absolute(repo), ref: task.flags.ref?.at(-1) });
  let reply: TurnReply;
  try {
    reply = await oneTurn(cage, task, prompt, checkout);
  } catch (error) {
    await afterFailure(task, error, checkout);
    throw error;
  }
  try {
    await deliver(task, reply, checkout);
  } finally {
    task.conclude(reply.report);
  }
}

async function oneTurn(cage: Cage, task: Task, prompt: string, checkout?: Checkout): Promise<TurnReply> {
  const { flags, agent, schema, signal } = task;
  const conversation = await cage.conversation({
    agent,
    checkout,
    model: flags.model?.at(-1),
    label: flags.label?.at(-1),
  });
  try {
    return await conversation.send({
      prompt,
      schema,
      signal,
      onWait: printWait,
      onWarning: printWarning,
      files: flags.file?.map(absolute),
      onEvent: turnPrinter(agent),
    });
  } finally {
    await conversation.dispose().catch(warnOfLeftover);
  }
}

/** The checkout goes only once its patch is safe. */
async function deliver({ flags, schema, patchFile }: Task, reply: TurnReply, checkout?: Checkout): Promise<void> {
  if (!flags.json) printAnswer(schema ? JSON.stringify(reply.value) : reply.answer);
  const patch = checkout && (await takePatch(checkout, reply, (bytes) => patchFile?.save(bytes)));
  if (flags.json) printJson({ ...reply, ...(patch && !patchFile && patchFields(patch)) });
  else if (patch && !patchFile) printPatch(patch);
  if (patch?.length === 0) print(STDERR, "runcage: the agent changed nothing, so the patch is empty.");
  await checkout?.dispose().catch(warnOfLeftover);
}

async function takePatch(checkout: Checkout, reply: TurnReply, save: (patch: Buffer) => void): Promise<Buffer> {
  try {
    const patch = await checkout.diff();
    save(patch);
    return patch;
  } catch (error) {
    const isRescued = error instanceof RescuedPatch;
    if (isRescued) await checkout.dispose().catch(warnOfLeftover);
    const code = error instanceof CageError ? error.code : "OUTPUT_FAILED";
    const kept = isRescued ? "" : ` The agent's work is kept in ${checkout.path} for a week.`;
    throw new CageError(code, messageOf(error) + kept, { started: true, reason: "other", report: reply.report });
  }
}

/** Unfinished work is kept under a name of its own, so that no script takes it for the result. */
async function afterFailure({ patchFile, conclude }: Task, error: unknown, checkout?: Checkout): Promise<void> {
  const { report, reason } = error instanceof CageError ? error : ({} as Partial<CageError>);
  try {
    const patch = report && patchFile && (await checkout?.diff());
    if (patch?.length) print(STDERR, `runcage: the unfinished work is in ${patchFile?.saveUnfinished(patch)}`);
    await checkout?.dispose();
  } catch (cause) {
    print(STDERR, `runcage: ${messageOf(cause)} The unfinished work is kept in ${checkout?.path} for a week.`);
  }
  if (report) conclude(report, reason === "other");
}

function printPatch(patch: Buffer): void {
  if (patch.length > 0 && isatty(STDOUT)) printAnswer(patch.toString());
  else write(STDOUT, patch);
}

function patchFields(patch: Buffer): object {
  return isUtf8(patch) ? { patch: patch.toString() } : { patchBase64: patch.toString("base64") };
}

function readSchemaFile(path: string): object {
  try {
    if (statSync(fsPath(path)).size > LARGEST_SCHEMA) throw new Error("it is larger than 1 MiB");
    return JSON.parse(readFileSync(fsPath(path), "utf8").replace(/^\ufeff/, "")) as object;
  } catch (error) {
    const message = `--schema ${path} cannot be used: ${messageOf(error)}. Name a file that holds a JSON Schema.`;
    throw new CageError("CONFIG_INVALID", message);
  }
}

function warnOfLeftover(error: unknown): void {
  print(STDERR, `runcage: warning: ${messageOf(error)} \`runcage gc\` removes what is left.`);
}
