import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { listRuns } from "../../../src/core/audit/live.js";
import { stopRun } from "../../../src/inspect/stop.js";
import { makeReport, append, setUpRecorder } from "./fixture.js";

function standInKeeper() {
  const child = spawn("sleep", ["60"]);
  onTestFinished(() => child.kill("SIGKILL"));
  return { child, pid: child.pid, signal: once(child, "exit").then(([, signal]) => signal) };
}

test("a run is listed from its start to its end", async () => {
  const { stateDir, workspace, begin } = setUpRecorder();
  expect(listRuns(stateDir)).toEqual([]);
  const { pid } = standInKeeper();
  const { id, finish } = await begin({ keeperPid: pid });
  expect(listRuns(stateDir)).toMatchObject([{ id, pid, workspace, profile: "project", command: "/bin/true" }]);
  await finish(makeReport(id), append);
  expect(listRuns(stateDir)).toEqual([]);
});

test("stop signals the one run that an id or its start names", async () => {
  const { stateDir, begin } = setUpRecorder();
  const keepers = [standInKeeper(), standInKeeper()];
  await begin({ id: "abc1x", keeperPid: keepers[0].pid });
  await begin({ id: "abc2x", keeperPid: keepers[1].pid });
  await expect(stopRun(stateDir, "abc")).rejects.toThrow("More than one");
  expect(await stopRun(stateDir, "abc1")).toMatchObject({ run: { id: "abc1x" }, ended: true });
  expect(await keepers[0].signal).toBe("SIGTERM");
  for (const id of ["", "abc1", "../live/abc2x"]) {
    await expect(stopRun(stateDir, id)).rejects.toMatchObject({ code: "RUN_NOT_FOUND" });
  }
  expect(listRuns(stateDir)).toMatchObject([{ id: "abc2x" }]);
});

test.each([
  ["an earlier process", { startTime: "1" }, false],
  ["an earlier boot", { boot: "another" }, false],
  ["another pid namespace", { namespace: "pid:[1]" }, true],
])("a record from %s never signals the process that has its pid now", async (_, change, kept) => {
  const { stateDir, begin } = setUpRecorder();
  const bystander = standInKeeper();
  const { id } = await begin({ keeperPid: bystander.pid });
  const file = join(stateDir, "live", id);
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), ...change }));
  await expect(stopRun(stateDir, id)).rejects.toMatchObject({ code: "RUN_NOT_FOUND" });
  bystander.child.kill("SIGKILL");
  expect([await bystander.signal, existsSync(file)]).toEqual(["SIGKILL", kept]);
});

test("a half-written record is passed over", async () => {
  const { stateDir, begin } = setUpRecorder();
  const { id } = await begin({ keeperPid: standInKeeper().pid });
  writeFileSync(join(stateDir, "live", "half"), '{"run":');
  expect(listRuns(stateDir)).toMatchObject([{ id }]);
});
