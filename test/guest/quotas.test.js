import { execa } from "execa";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { writeFiles } from "../support/home.js";
import { enableLinger, FROM, listUnits, setUpUser } from "./machine.js";

const hog = (mebibytes) => ["dd", "if=/dev/zero", "of=/dev/null", `bs=${mebibytes}M`, "count=1"];
const FORK_LOOP = `
import os, signal
made = 0
try:
    while made < 40:
        if os.fork() == 0: signal.pause()
        made += 1
except BlockingIOError: pass
print(made)`;

beforeAll(enableLinger);

async function setUpWithConfig(config) {
  const user = await setUpUser(FROM.bare);
  writeFiles(user.root, { "config.json": JSON.stringify(config) });
  await execa("chown", ["dev:dev", join(user.root, "config.json")]);
  return { ...user, options: ["--config", join(user.root, "config.json")] };
}

test("a memory hog ends as memory-limit though there is swap, a modest command does not, and no unit is left", async () => {
  await execa("fallocate", ["--length=256M", "/swap"]);
  await execa("mkswap", ["/swap"]);
  await execa("swapon", ["/swap"]);
  onTestFinished(() => execa("swapoff", ["/swap"]));
  const { run } = await setUpUser(FROM.bare);
  const modest = await run(["--memory", "64MiB"], ...hog(16));
  expect(modest.report).toMatchObject({ outcome: "exited", exitCode: 0 });
  expect(modest.report.usage.peakMemoryBytes).toBeGreaterThan(16 * 2 ** 20);
  expect(await run(["--memory", "64MiB"], ...hog(128))).toMatchObject({
    exitCode: 124,
    report: { outcome: "memory-limit" },
  });
  await expect.poll(listUnits).toEqual([]);
});

test("a hog in the background ends the whole run as memory-limit", async () => {
  const { run } = await setUpUser(FROM.bare);
  const { report } = await run(["--memory", "64MiB"], "sh", "-c", '"$@" & sleep 60', "sh", ...hog(128));
  expect(report.outcome).toBe("memory-limit");
  expect(report.durationMs).toBeLessThan(60_000);
});

test("a bounded fork loop stops at the task limit", async () => {
  const { run } = await setUpUser(FROM.bare);
  expect((await run(["--tasks", "100"], "python3", "-c", FORK_LOOP)).stdout).toBe("40");
  const { stdout, report } = await run(["--tasks", "20"], "python3", "-c", FORK_LOOP);
  expect(report).toMatchObject({ outcome: "exited", exitCode: 0, enforced: { scope: { tasks: 20 } } });
  expect(report.warnings).toContainEqual(expect.objectContaining({ code: "TASK_LIMIT" }));
  expect(Number(stdout)).toBeGreaterThan(5);
  expect(Number(stdout)).toBeLessThan(20);
});

test("a busy loop gets no more than its CPU quota", async () => {
  const { run, options } = await setUpWithConfig({ limits: { cpuQuota: "20%" } });
  const share = ({ usage, durationMs }) => usage.cpuMs / durationMs;
  const loop = ["bash", "-c", "while ((SECONDS < 3)); do :; done"];
  const { report } = await run(options, ...loop);
  expect(report.enforced.scope.cpuQuotaPercent).toBe(20);
  expect(share(report)).toBeLessThan(0.3);
  expect(share((await run([], ...loop)).report)).toBeGreaterThan(0.3);
});

test("a limit whose controller is not delegated stops the run, and check says so beforehand", async () => {
  const { run, runcage, project, options } = await setUpWithConfig({ limits: { cpuQuota: "50%" } });
  expect((await runcage("check", ...options)).exitCode).toBe(0);

  const restartManager = async () => {
    await execa("systemctl", ["daemon-reload"]);
    await execa("systemctl", ["restart", "user@1000.service"]);
  };
  // Older distributions delegate just these two.
  const dropIns = "/run/systemd/system/user@1000.service.d";
  writeFiles(dropIns, { "no-cpu.conf": "[Service]\nDelegate=\nDelegate=memory pids\nDisableControllers=cpu\n" });
  onTestFinished(() => execa("rm", ["-r", dropIns]).then(restartManager));
  await restartManager();

  const { exitCode, stderr } = await run(options, "touch", "src/ran");
  expect(stderr).toMatch(/LIMIT_UNAVAILABLE.*no cpu controller/s);
  expect(exitCode).toBe(125);
  expect(existsSync(join(project, "src/ran"))).toBe(false);
  expect(JSON.parse((await runcage("check", "--json", ...options)).stdout).problems).toMatchObject([
    { code: "LIMIT_UNAVAILABLE" },
  ]);
  await expect.poll(listUnits).toEqual([]);
});
