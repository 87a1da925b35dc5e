// Puts a prompt on the queue and prints its answer: echo "Say hello" | node ask.js
import { Queue, QueueEvents } from "bullmq";
import { text } from "node:stream/consumers";
import { connection, QUEUE } from "./queue.js";

const HOUR = { age: 3600 };
const RETRIES = { attempts: 3, backoff: { type: "exponential", delay: 2000 } };

const queue = new Queue(QUEUE, { connection });
const events = new QueueEvents(QUEUE, { connection });
try {
  await events.waitUntilReady();
  const data = { prompt: await text(process.stdin) };
  const job = await queue.add("ask", data, { ...RETRIES, removeOnComplete: HOUR, removeOnFail: HOUR });
  console.log((await job.waitUntilFinished(events)).answer);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await Promise.all([queue.close(), events.close()]);
}
