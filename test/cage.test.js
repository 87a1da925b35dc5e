import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { createCage } from "../src/cage.js";
import { setUp } from "./support/cage.js";
import { makeHome } from "./support/home.js";
import { firstLine, processInfo, python } from "./support/probe.js";

test("runs beyond maxConcurrent wait their turn, and beyond maxQueued are refused", async () => {
  const { cage, sh, project } = await setUp({ maxConcurrent: 1, maxQueued: 2 });
  const first = await cage.spawn(["cat"]);
  const control = new AbortController();
  const [second, third] = [sh("touch second"), sh("touch third", { signal: control.signal })];
  await expect(sh("true")).rejects.toMatchObject({ code: "QUEUE_FULL" });
  control.abort();
  await expect(third).rejects.toMatchObject({ code: "CANCELLED", started: false });
  expect(existsSync(`${project}/second`)).toBe(false);
  first.stdin.end();
  expect((await second).ok).toBe(true);
  expect([existsSync(`${project}/second`), existsSync(`${project}/third`)]).toEqual([true, false]);
});

test("closing a cage cancels its runs, waits for them, and refuses more", async () => {
  const { cage, sh } = await setUp({ maxConcurrent: 1 });
  const live = await cage.spawn(["sh", "-c", "echo $$; exec sleep 60"]);
  const pid = Number(await firstLine(live.stdout));
  const queued = sh("true").catch(({ code }) => code);
  await cage[Symbol.asyncDispose]();
  expect([processInfo(pid), (await live.result).outcome, await queued]).toEqual([
    undefined,
    "cancelled",
    "CAGE_CLOSED",
  ]);
  await expect(sh("true")).rejects.toMatchObject({ code: "CAGE_CLOSED" });
});

test("an abort at any moment of the start leaves nothing behind", async () => {
  const { sh, home } = await setUp();
  for (let delay = 0; delay < 30; delay += 2) {
    const end = await sh("sleep 20", { signal: AbortSignal.timeout(delay) }).catch((error) => error);
    expect(["cancelled", "CANCELLED"]).toContain(end.outcome ?? end.code);
    const runs = `${home}/.local/state/runcage/runs`;
    expect(existsSync(runs) ? readdirSync(runs) : []).toEqual([]);
  }
});

test("many runs at once keep their own streams, and leave no descriptor open", async () => {
  const { cage } = await setUp({ profile: "tools" });
  await cage.run(["true"]);
  const before = readdirSync("/proc/self/fd").length;
  const inputs = Array.from({ length: 40 }, (_, at) => `${at}€`.repeat(50_000));
  const results = await Promise.all(inputs.map((input) => cage.run(["cat"], { input })));
  expect(results.every(({ stdout }, at) => stdout === inputs[at])).toBe(true);
  await expect.poll(() => readdirSync("/proc/self/fd").length).toBeLessThanOrEqual(before);
});

test("output can still be read after the result has come", async () => {
  const { cage } = await setUp();
  const live = await cage.spawn(["head", "-c", "150000", "/dev/zero"]);
  expect((await live.result).usage.outputBytes).toBe(150_000);
  await new Promise((resolve) => setTimeout(resolve, 100));
  expect(Buffer.concat(await live.stdout.toArray()).length).toBe(150_000);
});

test("a reader that goes away gives the command SIGPIPE, and one that stalls does not outlast the timeout", async () => {
  const { cage } = await setUp();
  const dropped = await cage.spawn(["yes"]);
  dropped.stdout.destroy();
  expect(await dropped.result).toMatchObject({ outcome: "signaled", signal: "SIGPIPE" });
  const stalled = await cage.spawn(["yes"], { limits: { timeout: 300 } });
  await stalled.flushed;
  expect((await stalled.result).outcome).toBe("timeout");
});

test("cwd, env and limits can be set for one run", async () => {
  const { sh, project } = await setUp();
  const { stdout } = await sh("pwd; echo $ONE; ulimit -n", {
    cwd: "src",
    env: { ONE: "a b" },
    limits: { openFiles: 77 },
  });
  expect(stdout).toBe(`${project}/src\na b\n77\n`);
});

test("a run's directory goes however deep and locked it is, and no link in it is followed", async () => {
  const { cage, home } = await setUp({ profile: "tools" });
  const program = `os.symlink("${home}/notes", "link"); os.mkdir("shut"); open("shut/file", "w"); os.chmod("shut", 0)
for _ in range(300): os.mkdir("d" * 50); os.chdir("d" * 50)`;
  expect((await cage.run(python(program))).ok).toBe(true);
  expect([readdirSync(`${home}/.local/state/runcage/runs`), readdirSync(`${home}/notes`)]).toEqual([[], ["todo.txt"]]);
});

test("the directory of a crashed run is swept, and that of a live one is not", async () => {
  const { cage, home } = await setUp({ profile: "tools" });
  const runs = `${home}/.local/state/runcage/runs`;
  const live = await cage.spawn(["cat"]);
  for (const name of [`run-${"0".repeat(20)}/workspace`, "run-notes"])
    mkdirSync(`${runs}/${name}`, { recursive: true });
  await cage.run(["true"]);
  expect(readdirSync(runs).sort()).toEqual([`run-${live.id}`, "run-notes"]);
});

test("without checkPaths, it is the run that refuses a bad allowlist", async () => {
  const { home, project, env } = makeHome();
  const config = { scope: "off", writeAllowlist: ["~/.ssh"] };
  const refusal = { code: "WRITE_ALLOWLIST_INVALID" };
  await expect(createCage(config, { cwd: project, env })).rejects.toMatchObject(refusal);
  const cage = await createCage(config, { cwd: project, env, checkPaths: false });
  await expect(cage.run(["touch", "ran"])).rejects.toMatchObject(refusal);
  await cage.close();
  expect([existsSync(`${project}/ran`), existsSync(`${home}/.local/state/runcage`)]).toEqual([false, false]);
});
