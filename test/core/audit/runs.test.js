import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { listRuns } from "../../../src/core/audit/live.js";
import { stopRun } from "../../../src/inspect/stop.js";
import { readLog, verifyLog } from "../../../src/core/audit/log-reader.js";
import { verifyReport } from "../../../src/core/audit/verify.js";
import { CLI, setUp } from "../../support/cage.js";
import { makeHome } from "../../support/home.js";

const stateOf = (home) => join(home, ".local/state/runcage");

test("a real run's result verifies, and names its base commit and lockfile", async () => {
  const { sh, home, git } = await setUp();
  await sh("echo one > go.sum");
  const result = await sh("echo two > go.sum; echo out; exit 3");
  expect(verifyReport(result, { stateDir: stateOf(home) })).toMatchObject({ ok: true, id: result.id });
  const lockfiles = { "go.sum": "sha256:2c8b08da5ce60398e1f19af0e5dccc744df274b826abe585eaba68c525434806" };
  expect(result.evidence).toMatchObject({ baseCommit: git("rev-parse", "HEAD"), lockfiles });
});

test("the command does not start when its audit entry cannot be written", async () => {
  const { sh, home, project } = await setUp();
  await sh("touch src/first");
  const log = join(stateOf(home), "audit.jsonl");
  rmSync(log);
  mkdirSync(log);
  await expect(sh("touch src/second")).rejects.toMatchObject({ code: "AUDIT_FAILED", started: false });
  expect(["first", "second"].map((name) => existsSync(join(project, "src", name)))).toEqual([true, false]);
});

test("processes that start at once on a fresh stateDir share one key and one unbroken chain", async () => {
  const { root, home, project, env } = makeHome();
  const run = (at) => ["run", "--scope", "off", "--report", join(root, `${at}.json`), "--", "true"];
  const all = Array.from({ length: 8 }, (_, at) => promisify(execFile)(CLI, run(at), { cwd: project, env }));
  await Promise.all(all);
  expect(await verifyLog(stateOf(home))).toMatchObject({ ok: true, entries: 16 });
  const keyIds = all.map((_, at) => JSON.parse(readFileSync(join(root, `${at}.json`), "utf8")).signature.keyId);
  expect(new Set(keyIds).size).toBe(1);
});

test("an append waits for the lock that another writer holds", async () => {
  const { sh, home } = await setUp();
  await sh("true");
  const holder = spawn("flock", [join(stateOf(home), "audit.lock"), "sh", "-c", "echo held; read line"]);
  onTestFinished(() => holder.stdin.end());
  await once(holder.stdout, "data");
  const waiting = sh("true");
  await sleep(300);
  expect(await readLog(stateOf(home))).toHaveLength(2);
  holder.stdin.end();
  await waiting;
  expect(await verifyLog(stateOf(home))).toMatchObject({ ok: true, entries: 4 });
});

test("a live run is listed, and stop ends it as cancelled", async () => {
  const { cage, home } = await setUp();
  const live = await cage.spawn(["sleep", "60"]);
  expect(listRuns(stateOf(home))).toMatchObject([{ id: live.id }]);
  expect(await stopRun(stateOf(home), live.id)).toMatchObject({ ended: true });
  expect((await live.result).outcome).toBe("cancelled");
  expect([listRuns(stateOf(home)), await readLog(stateOf(home), { last: 1 })]).toMatchObject([
    [],
    [{ outcome: "cancelled" }],
  ]);
});
