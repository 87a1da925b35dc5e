import { type Job, UnrecoverableError } from "bullmq";
import { join } from "node:path";
import { type AgentName, type Cage, CageError } from "runcage";
import type { Result, Task } from "./queue.js";

export const { AGENT = "codex", REPOS = "/srv/repos" } = process.env;

/** One turn of the agent on a copy of the repository. A failed attempt's work is dropped, so each starts afresh. */
export async function taskToPatch(cage: Cage, job: Job<Task>, signal?: AbortSignal): Promise<Result> {
  const { prompt, repo, ref, attempt } = job.data;
  if (typeof repo !== "string" || !/^\w[\w.-]*$/.test(repo)) {
    throw new UnrecoverableError(`repo must be a repository's name, such as app, and is ${JSON.stringify(repo)}.`);
  }
  if (attempt) {
    await remove(cage.conversation({ id: attempt.conversation }));
    await remove(cage.checkout({ id: attempt.checkout }));
  }

  const checkout = await cage.checkout({ repo: join(REPOS, repo), ref });
  try {
    const talk = await cage.conversation({ agent: AGENT as AgentName, checkout, label: `job ${job.id}` });
    try {
      await job.updateData({ ...job.data, attempt: { checkout: checkout.id, conversation: talk.id } });
      const { answer, tokens } = await talk.send({ prompt, signal });
      const patchBase64 = (await checkout.diff()).toString("base64");
      return { answer, patchBase64, baseCommit: checkout.baseCommit, tokens: tokens.input + tokens.output };
    } finally {
      await remove(talk);
    }
  } finally {
    await remove(checkout);
  }
}

interface Removable {
  dispose(): Promise<void>;
}

/** A leftover must not cost the job its result: `runcage gc` takes it later. */
async function remove(leftover: Removable | Promise<Removable>): Promise<void> {
  try {
    await (await leftover).dispose();
  } catch (error) {
    // The earlier attempt cleared up by itself, or ran on another machine.
    const isGone = error instanceof CageError && error.code.endsWith("_NOT_FOUND");
    if (!isGone) console.error(`Left for runcage gc: ${(error as Error).message}`);
  }
}
