// Turns tasks from a Redis queue into patches. Start one on each machine: node worker.js cage.json
import { type Job, UnrecoverableError, Worker } from "bullmq";
import { CageError, check, createCage, type ErrorCode, type FailureReason, loadConfig } from "runcage";
import { AGENT, taskToPatch } from "./job.js";
import { connection, QUEUE, type Result, type Task } from "./queue.js";

const { CONCURRENCY = 4, LOCK_MS = 30_000 } = process.env;
/** Failures that may well be gone a little later. */
const PASSING: (FailureReason | undefined)[] = ["rate-limit", "network"];
/** Failures of this machine, which another may not have. */
const LOCAL: ErrorCode[] = ["DISK_FULL", "QUEUE_FULL", "NO_USER_BUS"];

// No job may read the gateway's own directory, wherever it has been installed.
const config = { ...(await loadConfig(process.argv[2] ?? "cage.json")), gatewayRepo: import.meta.dirname };

// A worker that cannot run jobs must not take any: it would fail them all.
const { ok, problems, warnings } = await check({ ...config, agent: AGENT });
for (const { code, message } of [...problems, ...warnings]) console.error(`${code}: ${message}`);
if (!ok) process.exit(1);
const cage = await createCage(config);

// A worker that dies takes its runs with it. Its lock then expires, and another worker gets the job.
const worker = new Worker<Task, Result>(QUEUE, attempt, {
  connection,
  concurrency: Number(CONCURRENCY),
  lockDuration: Number(LOCK_MS),
  stalledInterval: Number(LOCK_MS),
  settings: { backoffStrategy: (attemptsMade, _type, error) => waitAfter(attemptsMade, error?.cause) },
});
worker.on("ready", () => console.log("ready"));
worker.on("active", (job) => console.log(`job ${job.id} started`));
worker.on("completed", (job, { tokens }) => console.log(`job ${job.id} done: ${tokens} tokens`));
worker.on("failed", (job, error) => console.log(`job ${job?.id} failed: ${error.message}`));
worker.on("error", (error: NodeJS.ErrnoException) => console.error(error.message || error.code));
// Another worker is about to get these jobs, so they must not go on here.
worker.on("lockRenewalFailed", (ids) => ids.forEach((id) => worker.cancelJob(id)));

for (const signal of ["SIGTERM", "SIGINT"]) {
  process.once(signal, async () => {
    await worker.close();
    await cage.close();
  });
}

async function attempt(job: Job<Task>, _token?: string, signal?: AbortSignal): Promise<Result> {
  try {
    return await taskToPatch(cage, job, signal);
  } catch (error) {
    if (!(error instanceof CageError)) throw error;
    const mayPass = PASSING.includes(error.reason) || LOCAL.includes(error.code);
    const message = `${error.code} (${error.reason ?? "refused"}): ${error.message}`;
    throw mayPass ? new Error(message, { cause: error }) : new UnrecoverableError(message);
  }
}

/** The wait doubles with each attempt, and is never shorter than the model's server has asked for. */
function waitAfter(attemptsMade: number, cause: unknown): number {
  const asked = cause instanceof CageError ? cause.retryAfterMs : undefined;
  return Math.max(asked ?? 0, 1000 * 2 ** attemptsMade);
}
