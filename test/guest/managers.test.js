import { execa } from "execa";
import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { enableLinger, FROM, listUnits, setUpUser, stopUserManager, USER_MANAGER } from "./machine.js";

const QUOTAS = ["--memory", "256MiB", "--tasks", "64"];

/** Runs a command with quotas, and checks the report against the command's own view. Resolves to the warnings' codes. */
async function expectScope(prefix, parent) {
  const { run } = await setUpUser(prefix);
  const { report, stdout, stderr, exitCode } = await run(QUOTAS, "cat", "/proc/self/cgroup");
  expect(exitCode, stderr).toBe(0);
  const unit = `runcage-${report.id}.scope`;
  const cgroup = `${parent}/${unit}`;
  expect(report.enforced.scope).toEqual({ unit, cgroup, memoryBytes: 256 * 2 ** 20, tasks: 64, cpuQuotaPercent: null });
  expect(stdout).toBe(`0::${cgroup}`);
  return report.warnings.map(({ code }) => code);
}
const expectUserScope = (prefix) => expectScope(prefix, `${USER_MANAGER}/app.slice`);

test("root gets a scope from the system's manager, and it goes with the run", async () => {
  expect(await expectScope(FROM.root, "/system.slice")).not.toContain("NO_LINGER");
  await expect.poll(() => listUnits(FROM.root)).toEqual([]);
});

describe("without linger", () => {
  beforeAll(stopUserManager);

  test("a system unit with User= is refused a quota, with linger as the remedy", async () => {
    const { run, project } = await setUpUser(FROM.systemUnit);
    const { exitCode, stderr } = await run(QUOTAS, "touch", "src/ran");
    expect(exitCode).toBe(125);
    expect(stderr).toMatch(/NO_USER_BUS.*loginctl enable-linger/s);
    expect(existsSync(join(project, "src/ran"))).toBe(false);
  });

  test("a system unit with User= runs without a scope if it needs none", async () => {
    const { run } = await setUpUser(FROM.systemUnit);
    expect((await run([], "true")).report).toMatchObject({ exitCode: 0, enforced: { scope: null } });
  });

  test.each(["login", "userUnit"])("%s gets a scope", async (way) => {
    expect(await expectUserScope(FROM[way])).not.toContain("NO_LINGER");
  });

  test("while the user is logged in, a system unit with User= gets a scope and a warning", async () => {
    const session = execa(FROM.login[0], [...FROM.login.slice(1), "cat"]);
    session.stdin.write("logged in\n");
    await new Promise((resolve) => session.stdout.once("data", resolve));
    onTestFinished(async () => {
      session.stdin.end();
      await session;
    });
    expect(await expectUserScope(FROM.systemUnit)).toContain("NO_LINGER");
  });
});

describe("with linger", () => {
  beforeAll(enableLinger);

  test.each(["login", "userUnit", "systemUnit"])("%s gets a scope", async (way) => {
    expect(await expectUserScope(FROM[way])).not.toContain("NO_LINGER");
  });

  test("without a user bus, the manager's own socket serves", async () => {
    renameSync("/run/user/1000/bus", "/run/user/1000/bus.aside");
    onTestFinished(() => renameSync("/run/user/1000/bus.aside", "/run/user/1000/bus"));
    await expectUserScope(FROM.bare);
  });

  test("a manager outside the supervisor's PID namespace is not used", async () => {
    const { run } = await setUpUser(["unshare", "--pid", "--fork", "--mount-proc", ...FROM.bare]);
    expect((await run(QUOTAS, "true")).stderr).toMatch(/NO_USER_BUS.*another PID namespace/s);
  });
});
