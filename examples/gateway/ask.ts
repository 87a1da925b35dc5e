// Puts a task on the queue, and prints its patch: echo "Mend the test" | node ask.js REPO [REF] >fix.patch
import { Queue, QueueEvents } from "bullmq";
import { text } from "node:stream/consumers";
import { connection, QUEUE, type Result, type Task } from "./queue.js";

const HOUR = { age: 3600 };
const RETRIES = { attempts: 3, backoff: { type: "custom" } };

const [repo, ref] = process.argv.slice(2);
if (!repo) {
  console.error("usage: node ask.js REPO [REF] <TASK >PATCH");
  process.exit(2);
}

const queue = new Queue<Task, Result>(QUEUE, { connection });
const events = new QueueEvents(QUEUE, { connection });
try {
  await events.waitUntilReady();
  const task = { prompt: await text(process.stdin), repo, ref };
  const job = await queue.add("task", task, { ...RETRIES, removeOnComplete: HOUR, removeOnFail: HOUR });
  const { answer, patchBase64, baseCommit } = await job.waitUntilFinished(events);
  tell(`${answer}\nJob ${job.id} made ${patchBase64 ? "a patch for" : "no change to"} ${baseCommit}.`);
  process.stdout.write(Buffer.from(patchBase64, "base64"));
} catch (error) {
  tell((error as Error).message);
  process.exitCode = 1;
} finally {
  await Promise.all([queue.close(), events.close()]);
}

/** An agent wrote this text, so it must not steer the terminal. */
function tell(message: string): void {
  console.error(message.replaceAll(/[^\P{Cc}\n\t]/gu, "?"));
}
