import { messageOf } from "../../core/base/errors.js";
import type { FailureJson } from "../../core/contract/jobs.js";
import { print, STDERR } from "../shared/output.js";
import { patchFields, rescue, RescuedPatch } from "../shared/patch-file.js";
import type { Job } from "./job.js";
import type { Task } from "./task.js";

/**
 * Saves what a failed `ask` has changed, and returns the fields that lead to it. It gets a name of its own, so that no
 * script takes it for the result.
 */
export async function saveUnfinished(task: Task, job: Job, error: unknown): Promise<Partial<FailureJson>> {
  if (error instanceof RescuedPatch) return { unfinishedFile: error.file };
  const { flags, patchFile } = task;
  try {
    const patch = await job.checkout?.diff();
    if (!patch?.length) return {};
    if (!patchFile && (flags.json ?? flags.events)) {
      const { patch: text, patchBase64 } = patchFields(patch);
      return text === undefined ? { unfinishedPatchBase64: patchBase64 } : { unfinishedPatch: text };
    }
    const unfinishedFile = patchFile ? patchFile.saveUnfinished(patch) : rescue(patch);
    print(STDERR, `runcage: the unfinished work is in ${unfinishedFile}`);
    return { unfinishedFile };
  } catch (cause) {
    if (messageOf(cause) !== messageOf(error)) print(STDERR, `runcage: ${messageOf(cause)}`);
    await keepWork(job);
    return {};
  }
}

export async function keepWork(job: Job): Promise<void> {
  if (!job.checkout) return;
  await job.keepCheckout();
  const { id, path } = job.checkout;
  print(STDERR, `runcage: the agent's work is kept for a week in the checkout ${id}, at ${path}`);
}
