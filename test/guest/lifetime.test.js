import { execa } from "execa";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { enterScope } from "../../src/core/run/scope/scope.js";
import { CLI } from "../support/home.js";
import { enableLinger, FROM, listUnits, setUpUser } from "./machine.js";

const LIBRARY = join(CLI, "../../lib/index.js");
const MANY_RUNS = `
import { readdirSync } from "node:fs";
const { createCage } = await import(process.argv[1]);
const cage = await createCage({ limits: { tasks: 32 } });
const run = () => cage.run(["cat", "/proc/self/cgroup"]);
const state = () => ({ descriptors: readdirSync("/proc/self/fd").length, env: { ...process.env } });
const { env } = state();
await run();
const before = { ...state(), env };
const results = await Promise.all(Array.from({ length: 12 }, run));
await cage.close();
console.log(JSON.stringify({ before, after: state(), results }));`;

beforeAll(enableLinger);

test("after SIGKILL of the supervisor, neither a process nor a unit is left", async () => {
  const { runcage, project } = await setUpUser(FROM.bare);
  const script = "trap '' TERM; setsid sleep 600 & cat /proc/self/cgroup >src/draft; mv src/draft src/cgroup; wait";
  const supervisor = runcage("run", "--scope", "required", "--", "sh", "-c", script);
  await expect.poll(() => existsSync(join(project, "src/cgroup"))).toBe(true);
  const directory = readFileSync(join(project, "src/cgroup"), "utf8").trim().replace("0::", "/sys/fs/cgroup");
  expect(readFileSync(join(directory, "cgroup.events"), "utf8")).toContain("populated 1");
  expect(await listUnits()).toHaveLength(1);

  supervisor.kill("SIGKILL");
  await supervisor;
  await expect.poll(() => existsSync(directory)).toBe(false);
  await expect.poll(listUnits).toEqual([]);
});

test("a run can neither raise its limits nor reach the manager", async () => {
  const { run } = await setUpUser(FROM.bare);
  const script = `
    echo max >"/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/pids.max" && echo raised
    XDG_RUNTIME_DIR=/run/user/1000 systemd-run --quiet --user true && echo started
    true`;
  const outside = [...FROM.bare.slice(1), "systemd-run", "--quiet", "--user", "--scope", "sh", "-c", script];
  const control = await execa(FROM.bare[0], outside, { env: { XDG_RUNTIME_DIR: "/run/user/1000" } });
  expect(control.stdout).toBe("raised\nstarted");
  expect(await run(["--tasks", "32"], "sh", "-c", script)).toMatchObject({ exitCode: 0, stdout: "" });
});

test("concurrent runs each get a scope of their own, and leave the process as it was", async () => {
  const { start } = await setUpUser(FROM.bare);
  const { stdout, stderr, exitCode } = await start("--input-type=module", "--eval", MANY_RUNS, LIBRARY);
  expect(exitCode, stderr).toBe(0);
  const { before, after, results } = JSON.parse(stdout);
  expect(new Set(results.map((result) => result.stdout)).size).toBe(12);
  for (const result of results) expect(result.stdout).toBe(`0::${result.enforced.scope.cgroup}\n`);
  expect(after.descriptors).toBeLessThanOrEqual(before.descriptors);
  expect(after.env).toEqual(before.env);
  await expect.poll(listUnits).toEqual([]);
});

test("a scope has the policies that a keeper relies on, and kill() ends it", async () => {
  const child = execa("sleep", ["600"], { reject: false });
  onTestFinished(() => void child.kill());
  const { scope } = await enterScope({ id: "kill", pid: child.pid, mode: "required", limits: {}, hostEnv: {} });
  const { stdout } = await execa("systemctl", ["show", "--property=OOMPolicy,CollectMode", scope.enforced.unit], {
    lines: true,
  });
  expect(stdout.sort()).toEqual(["CollectMode=inactive-or-failed", "OOMPolicy=continue"]);
  scope.kill();
  expect((await child).signal).toBe("SIGKILL");
  await expect.poll(() => listUnits(FROM.root)).toEqual([]);
  scope.kill();
});
