import { closeSync, openSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { cliHome, remarks } from "../../cli/support.js";
import { setUp } from "../../support/cage.js";

/** Hangs up a terminal that has taken only part of the output, once the run's end is in the audit log. */
const HANG_UP = `
import glob, os, pty, subprocess, time
master, slave = pty.openpty()
run = subprocess.Popen([os.environ["CLI"], "run", "--max-output", "1MiB", "--", "head", "-c", "60000", "/dev/zero"], stdout=slave)
logs = lambda: glob.glob(os.environ["HOME"] + "/.local/state/runcage/audit.jsonl")
while run.poll() is None and not any('"event":"end"' in open(log).read() for log in logs()): time.sleep(0.02)
os.close(master)
exit(run.wait())`;

test.each([
  ["stdout", 1],
  ["stderr", 2],
])("a full disk under %s is the outcome output-failed, with its cause", async (name, fd) => {
  const { cage } = await setUp();
  const full = openSync("/dev/full", "w");
  onTestFinished(() => closeSync(full));
  const stdio = ["ignore", "ignore", "ignore"].with(fd, full);
  const silent = await cage.spawn(["true"], { stdio });
  expect((await silent.result).outcome).toBe("exited");

  const live = await cage.spawn(["sh", "-c", `echo lost >&${fd}`], { stdio });
  const report = await live.result;
  expect(report).toMatchObject({ outcome: "output-failed", exitCode: 0 });
  const message = expect.stringContaining(`${name}: No space left on device`);
  expect(report.warnings).toContainEqual({ code: "OUTPUT_FAILED", message });
  await live.flushed;
});

test("the command line exits with 125 when a file cannot take the output", async () => {
  const { shell, root } = cliHome();
  const cut = await shell(`ulimit -f 2048; "$CLI" run -- head -c 2100000 /dev/zero >${root}/out`);
  expect([cut.status, cut.stderr]).toEqual([125, expect.stringContaining("stdout: File too large")]);
  expect((await shell(`"$CLI" run -- head -c 2100000 /dev/zero >${root}/out`)).status).toBe(0);
  expect(readFileSync(`${root}/out`)).toHaveLength(2100000);
});

test("output that is lost after the report was signed fails the command line too", async () => {
  const { status, stderr } = await cliHome().launch("python3", ["-c", HANG_UP]);
  expect(stderr).toMatch(/OUTPUT_FAILED.*Input\/output error/);
  // It may not be 125: Node aborts at its exit when it cannot restore a terminal that has hung up.
  expect(status).not.toBe(0);
});

test("a reader that leaves is no failure of the cage", async () => {
  const piped = await cliHome().shell('"$CLI" run -- yes | head -n 1; exit "${PIPESTATUS[0]}"');
  expect([piped.status, piped.stdout]).toEqual([141, "y\n"]);
  expect(remarks(piped)).not.toContain("OUTPUT_FAILED");
});
