import type { AskJson } from "../../core/contract/jobs.js";
import { CageError, createCage, type CageConfig, type Report, type TurnReply } from "../../index.js";
import { Job } from "../ask/job.js";
import { readTask, type Task } from "../ask/task.js";
import { keepWork, saveUnfinished } from "../ask/unfinished.js";
import { printAgentAftermath } from "../shared/aftermath.js";
import { absolute } from "../shared/arguments.js";
import { withConfig } from "../shared/config.js";
import { emit, emitLast, handsOutReport, listeners } from "../shared/events.js";
import { printFailure } from "../shared/failure.js";
import { UsageError, type Flags } from "../shared/flags.js";
import { print, printJson, STDERR } from "../shared/output.js";
import { patchFields, printPatch } from "../shared/patch-file.js";
import { printAnswer, readPrompt } from "../shared/prompt.js";
import { catchSignals } from "../shared/signals.js";
import { turnPrinter } from "../shared/turn-progress.js";

export async function main(flags: Flags): Promise<number> {
  const task = readTask(flags);
  const { signal } = catchSignals();
  const job = new Job(task);
  let reply: TurnReply | undefined;
  try {
    reply = await withConfig(flags, (config) => takeTurn(config, task, job, signal));
    await deliver(task, job, reply);
    return 0;
  } catch (error) {
    await fail(task, job, error, reply);
    return 1;
  } finally {
    // The checkout goes only once its patch has been handed over.
    await job.close();
  }
}

async function takeTurn(config: CageConfig, task: Task, job: Job, signal: AbortSignal): Promise<TurnReply> {
  const { flags, schema, earlier } = task;
  if (!earlier && config.agent === undefined) throw new UsageError("Name the agent: --agent codex, claude or gemini");
  const cage = await createCage(config);
  try {
    const prompt = await readPrompt(signal);
    const conversation = await job.open(cage, config.agent);
    if (job.ids.conversation) emit({ type: "opened", ...job.ids });
    if (job.ids.conversation && !earlier && !(flags.json ?? flags.events))
      print(STDERR, `runcage: to go on later: runcage ask --conversation ${conversation.id}`);
    const show = turnPrinter(conversation.agent);
    return await conversation.send({
      ...listeners(),
      prompt,
      schema,
      signal,
      label: flags.label?.at(-1),
      files: flags.file?.map(absolute),
      patchDigest: conversation.checkout && handsOutReport(flags),
      onEvent(event) {
        show?.(event);
        emit(event);
      },
    });
  } finally {
    await cage.close();
  }
}

async function deliver({ flags, schema, patchFile, saveReport }: Task, job: Job, reply: TurnReply): Promise<void> {
  printAgentAftermath(reply.report, false);
  if (!flags.json) printAnswer(schema ? JSON.stringify(reply.value) : reply.answer);
  const patch = await job.checkout?.diff();
  if (patch) patchFile?.save(patch);
  const inline = patchFile ? undefined : patch;
  if (inline && !flags.json) printPatch(inline);
  if (patch?.length === 0) print(STDERR, "runcage: the agent changed nothing, so the patch is empty.");
  saveReport?.(reply.report);
  const result: AskJson = { ok: true, ...reply, ...job.ids, ...(inline && patchFields(inline)) };
  if (flags.json) printJson(result);
  emitLast({ type: "result", ...result });
}

/** With a `reply`, the turn went well and a later step did not. */
async function fail(task: Task, job: Job, error: unknown, reply: TurnReply | undefined): Promise<void> {
  const { report, reason } = error instanceof CageError ? error : ({} as Partial<CageError>);
  const unfinished = await saveUnfinished(task, job, error);
  if (report && !reply) printAgentAftermath(report, reason === "other");
  saveIfPossible(task, reply?.report ?? report);
  const spent = reply && {
    started: true,
    reason: "other" as const,
    answer: reply.answer,
    tokens: reply.tokens,
    report: reply.report,
  };
  const isTold = printFailure(error, "ask", Boolean(task.flags.json), { ...spent, ...job.ids, ...unfinished });
  if (!isTold && (unfinished.unfinishedPatch ?? unfinished.unfinishedPatchBase64)) await keepWork(job);
}

/** A second failure must not hide the first. */
function saveIfPossible({ saveReport }: Task, report: Report | undefined): void {
  try {
    if (report) saveReport?.(report);
  } catch (error) {
    print(STDERR, `runcage: ${(error as Error).message}`);
  }
}
