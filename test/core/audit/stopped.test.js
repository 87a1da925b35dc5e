import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { appendEntry } from "../../../src/core/audit/log-writer.js";
import { HelperBinary } from "../../../src/core/helper/binary.js";
import { Session } from "../../../src/core/helper/session.js";
import { verifyLog } from "../../../src/index.js";
import { cliHome } from "../../cli/support.js";
import { append, setUpRecorder } from "./fixture.js";

const EVENT = { event: "abandoned", id: "made-up", code: "CANCELLED" };

/** A run that waits for the log's lock, and has said so. */
async function waitingRun() {
  const { runcage, home } = cliHome();
  await runcage("run", "--", "true");
  const stateDir = `${home}/.local/state/runcage`;
  const holder = spawn("flock", [`${stateDir}/audit.lock`, "sh", "-c", "echo held; read line"]);
  onTestFinished(() => holder.stdin.end());
  await once(holder.stdout, "data");
  const waiting = runcage("run", "--", "true");
  let said = "";
  waiting.child.stderr.on("data", (chunk) => (said += chunk));
  await expect.poll(() => said, { timeout: 15_000 }).toMatch(/Waiting .*audit\.lock/);
  return { runcage, stateDir, waiting, release: () => holder.stdin.end() };
}

test("a long wait for the log is said, and a supervisor that is stopped in it holds up no other run", async () => {
  const { runcage, stateDir, waiting, release } = await waitingRun();
  waiting.child.kill("SIGSTOP");
  release();
  expect((await runcage("run", "--", "true")).status).toBe(0);
  waiting.child.kill("SIGCONT");
  expect((await waiting).status).toBe(0);
  expect(await verifyLog(stateDir)).toMatchObject({ ok: true, entries: 6 });
});

test("a signal ends such a wait", async () => {
  const { stateDir, waiting } = await waitingRun();
  waiting.child.kill("SIGTERM");
  expect((await waiting).status).toBe(143);
  expect(await verifyLog(stateDir)).toMatchObject({ ok: true, entries: 2 });
});

test("an entry that was overtaken is written anew, and the lock kept for that is not kept for long", async () => {
  const { stateDir, logFile } = setUpRecorder();
  await appendEntry(stateDir, EVENT, append);
  const seen = statSync(logFile, { bigint: true });
  await appendEntry(stateDir, EVENT, append);

  const idle = new Session(new HelperBinary());
  onTestFinished(() => idle.close());
  const stale = { path: logFile, seen, keep: Number(seen.size), opensRun: false, text: "overtaken\n" };
  expect(await idle.append(`${stateDir}/audit.lock`, stale), "whether the stale entry was written").toBe(false);
  const [status] = await once(spawn("flock", ["--timeout", "10", `${stateDir}/audit.lock`, "true"]), "exit");
  expect(status, "the status of a wait for the lock").toBe(0);

  await Promise.all([1, 2, 3, 4].map(() => appendEntry(stateDir, EVENT, append)));
  expect(readFileSync(logFile, "utf8")).not.toContain("overtaken");
  expect(await verifyLog(stateDir)).toMatchObject({ ok: true, entries: 6 });
});
