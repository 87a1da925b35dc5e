import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { gc } from "../../../src/index.js";
import { cageIn } from "../../support/cage.js";
import { failureOf } from "../../support/codex.js";
import { abandon, SESSION, setUpFakeTalk, storedConversations } from "../../support/conversations.js";
import { backdate, writeFiles } from "../../support/home.js";
import { outliveKilledWorker, startWorker } from "../../support/workers.js";

const PATIENT = { timeout: 25_000 };
const UNTIL_GO = "touch ready; until [ -e go ]; do sleep 0.05; done";

test("turns from several handles and processes never overlap, and each remembers all before it", async () => {
  const made = await setUpFakeTalk();
  const { cage, talk, say } = made;
  const prompt = 'mkdir busy || echo OVERLAP; sleep 0.3; rmdir busy; wc -l <"$session"';
  const worker = startWorker(made, [talk.id], [prompt]);
  const again = await cage.conversation({ id: talk.id });
  const here = await Promise.all([say(prompt), say(prompt), again.send({ prompt }).then(({ answer }) => answer)]);
  expect(await worker.ended).toBe(0);
  expect([...here, worker.answers[0].answer].sort()).toEqual(["1", "2", "3", "4"]);
});

test("a turn waits while the run of the one before is still alive", async () => {
  const { cage, talk, say } = await setUpFakeTalk();
  const dying = await cage.spawn(["sleep", "1.5"]);
  writeFileSync(`${talk.workspace}/../last-run`, dying.id);
  const order = [];
  await Promise.all([say("true").then(() => order.push("turn")), dying.result.then(() => order.push("run"))]);
  expect(order).toEqual(["run", "turn"]);
});

test("a turn that waits ends with its signal, and with its cage", async () => {
  const made = await setUpFakeTalk();
  const { talk, say, env } = made;
  const running = say(UNTIL_GO);
  await expect.poll(() => existsSync(`${talk.workspace}/ready`), PATIENT).toBe(true);
  const { cage } = await cageIn(made, { profile: "tools" }, { env });
  const waiting = await cage.conversation({ id: talk.id });
  const cancelled = await failureOf(waiting.send({ prompt: "true", signal: AbortSignal.timeout(300) }));
  expect(cancelled).toMatchObject({ code: "CANCELLED", started: false });
  const closed = failureOf(waiting.send({ prompt: "true" }));
  await cage.close();
  expect(await closed).toMatchObject({ code: "CAGE_CLOSED" });
  writeFileSync(`${talk.workspace}/go`, "");
  expect(await running).toBe("Done.");
});

test("dispose removes whatever the turns left, also twice and after the cage has closed", async () => {
  const { cage, talk, say, stateDir } = await setUpFakeTalk();
  await say("mkdir -p a/b; chmod 0 a/b a .");
  expect(await say("ls")).toBe("a");
  const stale = await cage.conversation({ id: talk.id });
  await talk.dispose();
  expect(await failureOf(stale.send({ prompt: "true" }))).toMatchObject({ code: "CONVERSATION_NOT_FOUND" });
  const last = await cage.conversation({ agent: "claude" });
  await cage.close();
  await Promise.all([stale.dispose(), last.dispose(), last.dispose()]);
  expect(storedConversations(stateDir)).toEqual([]);
});

test("a conversation in the first stored format resumes, with its session, its workspace and its label", async () => {
  const { cage, stateDir } = await setUpFakeTalk();
  const id = "0123456789abcdef0123";
  const tokens = '{"input":7,"cachedInput":0,"output":0,"reasoning":0}';
  writeFiles(`${stateDir}/conversations/v1/${id}`, {
    "terms.json": '{"agent":"claude","label":"job 7"}',
    memory: `{"sessionId":"${SESSION}","path":"work/${SESSION}.jsonl","tokens":${tokens}}\ntouch a\n`,
    "last-run": "2d83224a6eb454883313",
    lock: "",
    "work/a": "",
  });
  const stored = await cage.conversation({ id });
  expect((await stored.send({ prompt: 'ls; head -1 "$session"' })).answer).toBe("a\ntouch a");
  expect(readFileSync(`${stateDir}/audit.jsonl`, "utf8")).toContain("job 7");
});

test("a damaged memory is set aside with a warning, and the conversation goes on without it", async () => {
  const { talk, say } = await setUpFakeTalk();
  await say(": first");
  expect(await say('wc -l <"$session"')).toBe("2");
  writeFileSync(`${talk.workspace}/../memory`, "{ cut");
  const { answer, report } = await talk.send({ prompt: 'wc -l <"$session"' });
  expect(answer).toBe("1");
  expect(report.warnings).toContainEqual({ code: "STATE_DAMAGED", message: expect.stringContaining("/memory") });
});

test("a conversation with damaged terms is not found, and gc keeps its workspace as long as any", async () => {
  const { cage, talk, say, stateDir } = await setUpFakeTalk();
  await say("touch result");
  writeFileSync(`${talk.workspace}/../terms.json`, "null");
  expect(await failureOf(cage.conversation({ id: talk.id }))).toMatchObject({ code: "CONVERSATION_NOT_FOUND" });
  for (const [days, isKept] of [
    [1, true],
    [8, false],
  ]) {
    backdate(days, `${talk.workspace}/..`);
    await gc(stateDir);
    expect(existsSync(`${talk.workspace}/result`)).toBe(isKept);
  }
});

test("gc removes abandoned and half removed conversations, and none that is recent or at work", async () => {
  const { cage, talk, say, stateDir } = await setUpFakeTalk();
  const [recent, old, half] = await Promise.all([1, 2, 3].map(() => cage.conversation({ agent: "claude" })));
  const running = say(UNTIL_GO);
  await expect.poll(() => existsSync(`${talk.workspace}/ready`), PATIENT).toBe(true);
  for (const { id } of [talk, old]) abandon(stateDir, id);
  renameSync(`${stateDir}/conversations/v1/${half.id}`, `${stateDir}/conversations/v1/${half.id}.removed`);
  expect((await gc(stateDir, { dryRun: true })).removed).toMatchObject([
    { kind: "conversation" },
    { kind: "conversation" },
  ]);
  expect(storedConversations(stateDir)).toHaveLength(4);
  expect((await gc(stateDir)).failed).toEqual([]);
  expect(storedConversations(stateDir).sort()).toEqual([talk.id, recent.id].sort());
  writeFileSync(`${talk.workspace}/go`, "");
  await running;
});

test(
  "conversations outlive a killed worker, and leave no process, and nothing after gc",
  { timeout: 120_000 },
  async () => {
    const prompts = [": FIRST", "setsid sleep 600 >/dev/null 2>&1 3>&- & sleep 0.3", 'head -1 "$session"'];
    const last = await outliveKilledWorker(await setUpFakeTalk(), 4, { agent: "claude" }, prompts);
    expect(last).toEqual(Array(4).fill(": FIRST"));
  },
);
