import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { FROM, setUpUser } from "./machine.js";

test("the guest has Yama scope 1, and a run there gets the expected Landlock ABI and a broker", async () => {
  expect(readFileSync("/proc/sys/kernel/yama/ptrace_scope", "utf8")).toBe("1\n");
  const { run } = await setUpUser(FROM.bare);
  const { report, stdout, stderr } = await run(["--scope", "off"], "sh", "-c", "echo hi >note; cat note .env");
  expect([stdout, stderr]).toEqual([
    expect.stringMatching(/^hi\n# runcage[^=]*$/),
    expect.not.stringContaining("denied"),
  ]);
  expect(report.enforced).toEqual({ landlockAbi: Number(process.env.RUNCAGE_TEST_ABI), broker: true, scope: null });
});
