import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { processStatus } from "../../src/core/base/processes.js";
import { killDescendants, processTree } from "../../src/cli/shared/process-tree.js";
import { stopRun } from "../../src/inspect/stop.js";
import { setUpRecorder } from "../core/audit/fixture.js";
import { cliHome } from "./support.js";

const PATIENT = { timeout: 30_000 };
const isRunning = (pid) => (processStatus(pid)?.state ?? "Z") !== "Z";

/** A live run whose processes ignore SIGTERM, one of them in a session of its own. `ps` on PATH is a decoy. */
async function stubbornRun() {
  const made = cliHome({ COLUMNS: "8" });
  const bin = join(made.root, "bin");
  mkdirSync(bin);
  writeFileSync(join(bin, "ps"), `#!/bin/sh\ntouch ${bin}/ran\nexec /bin/ps "$@"\n`, { mode: 0o755 });
  made.env.PATH = `${bin}:${made.env.PATH}`;
  const running = made.runcage("run", "--", "sh", "-c", "trap '' TERM; (setsid sleep 91 &); sleep 92; :");
  const list = async () => (await made.runcage("ps", "--tree", "--json")).json()[0];
  const commands = async () => (await list())?.processes.map(({ argv }) => argv.join(" "));
  await expect.poll(commands, PATIENT).toEqual(expect.arrayContaining(["sleep 91", "sleep 92"]));
  const run = await list();
  const { startTime } = processStatus(run.pid);
  onTestFinished(() => void (processStatus(run.pid)?.startTime === startTime && process.kill(run.pid, "SIGCONT")));
  const events = async () => (await made.runcage("log", "--json")).json().map(({ event }) => event);
  return { ...made, running, run, events, decoyRan: () => existsSync(join(bin, "ran")) };
}

test("ps --tree shows a run's processes under their parents, with the system's ps", async () => {
  const { runcage, run, decoyRan } = await stubbornRun();
  const shell = run.processes.find(({ argv }) => argv[0] === "sh");
  expect(run.processes).toContainEqual(
    expect.objectContaining({ ppid: shell.pid, depth: shell.depth + 1, argv: ["sleep", "92"] }),
  );
  expect((await runcage("ps", "--tree")).stdout).toMatch(new RegExp(`${run.id}[^]* ${shell.pid} +sh -c trap`));
  expect((await runcage("stop", "--force", run.id)).status).toBe(0);
  expect(decoyRan()).toBe(false);
});

test("stop --force ends a run whose keeper is stopped, and its end is recorded", async () => {
  const { runcage, running, run, events, decoyRan } = await stubbornRun();
  process.kill(run.pid, "SIGSTOP");
  expect((await runcage("stop", "--force", "--json", run.id)).json()).toMatchObject({ ok: true, forced: true });
  expect(run.processes.filter(({ pid }) => isRunning(pid))).toEqual([]);
  expect((await running).status).toBe(143);
  expect([await events(), decoyRan()]).toEqual([["start", "end"], false]);
});

test("stop --force logs the end itself when the supervisor is stopped too", async () => {
  const { runcage, running, run, events } = await stubbornRun();
  running.child.kill("SIGSTOP");
  process.kill(run.pid, "SIGSTOP");
  expect((await runcage("stop", "--force", run.id)).stdout).toContain(`Killed ${run.id}`);
  expect([run, ...run.processes].filter(({ pid }) => isRunning(pid))).toEqual([]);
  expect(await events()).toEqual(["start", "killed"]);
  running.child.kill("SIGCONT");
  await running;
  expect((await runcage("log", "--verify")).status).toBe(0);
});

test("a keeper that stays deaf after its processes are gone is killed", async () => {
  const { stateDir, begin } = setUpRecorder();
  const keeper = spawn("sh", ["-c", "trap '' TERM; echo; exec sleep 60"]);
  onTestFinished(() => void keeper.kill("SIGKILL"));
  await once(keeper.stdout, "data");
  const { id } = await begin({ keeperPid: keeper.pid });
  expect(await stopRun(stateDir, id, { killProcesses: killDescendants })).toMatchObject({ ended: true, forced: true });
  expect(keeper.signalCode).toBe("SIGKILL");
});

test("force is not used on a process that has the keeper's pid by then", async () => {
  const { stateDir, begin } = setUpRecorder();
  const bystander = spawn("sleep", ["60"]);
  onTestFinished(() => void bystander.kill("SIGKILL"));
  const { id } = await begin({ keeperPid: bystander.pid });
  const file = join(stateDir, "live", id);
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), startTime: "1" }));
  const killProcesses = () => expect.unreachable();
  await expect(stopRun(stateDir, id, { killProcesses })).rejects.toMatchObject({ code: "RUN_NOT_FOUND" });
  expect(processStatus(bystander.pid).state).not.toMatch(/[TZ]/);
});

test("without ps, the error says what to install", async () => {
  await expect(processTree(["/nonexistent"])).rejects.toMatchObject({
    code: "PS_UNAVAILABLE",
    message: expect.stringContaining("procps"),
  });
});
