import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import { gc } from "../../src/index.js";
import { leftovers } from "./codex.js";
import { abandon, processesIn, storedConversations } from "./conversations.js";

/** Another process with a cage in the same home. `answers` grows as it works. */
export function startWorker({ env, project }, ids, prompts) {
  const args = [join(import.meta.dirname, "conversation-worker.js"), JSON.stringify({ ids, prompts })];
  const child = spawn(process.execPath, args, { env, cwd: project, stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => child.kill("SIGKILL"));
  const answers = [];
  createInterface(child.stdout).on("line", (line) => answers.push(JSON.parse(line)));
  return { answers, kill: () => child.kill("SIGKILL"), ended: once(child, "close").then(([code]) => code) };
}

/** Three turns in each of `count` conversations. The first worker is killed midway, and a second finishes its work. */
export async function outliveKilledWorker(made, count, request, prompts) {
  const { cage, home, stateDir } = made;
  const ids = [];
  while (ids.length < count) ids.push((await cage.conversation(request)).id);
  const first = startWorker(made, ids, prompts);
  await expect.poll(() => first.answers.length, { timeout: 900_000 }).toBeGreaterThanOrEqual(count * 1.5);
  first.kill();
  await first.ended;

  const turnsOf = (id) => first.answers.filter((reply) => reply.id === id).length;
  const answers = [...first.answers];
  for (const done of [2, 1, 0]) {
    const next = startWorker(
      made,
      ids.filter((id) => turnsOf(id) === done),
      prompts.slice(done),
    );
    expect(await next.ended).toBe(0);
    answers.push(...next.answers);
  }
  expect(first.answers.length).toBeLessThan(count * 3);
  expect(answers).toHaveLength(count * 3);
  await expect.poll(() => processesIn(home)).toEqual([]);

  for (const id of storedConversations(stateDir)) abandon(stateDir, id);
  expect((await gc(stateDir)).failed).toEqual([]);
  expect([...storedConversations(stateDir), ...leftovers(home)]).toEqual([]);
  return ids.map((id) => answers.findLast((reply) => reply.id === id).answer);
}
