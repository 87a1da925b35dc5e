import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { killCgroup, quotaProblems, readQuotas } from "../../../../src/core/run/scope/cgroup.js";
import { scratch, writeFiles } from "../../../support/home.js";

// These read files in the kernel's format. test/guest/ has the real cgroups.
const LIMITS = { memory: 1_000_000, tasks: 64, cpuQuota: 33.3 };
const HELD = { "memory.max": "999424\n", "memory.swap.max": "0\n", "pids.max": "64\n", "cpu.max": "33300 100000\n" };
const SWAPS_HEADING = "Filename\tType\tSize\tUsed\tPriority\n";

function cgroup(changes = {}) {
  const directory = scratch();
  writeFiles(directory, Object.fromEntries(Object.entries({ ...HELD, ...changes }).filter(([, text]) => text)));
  return directory;
}

test("quotas are reported as the cgroup shows them, with memory rounded down to pages", () => {
  const directory = cgroup();
  expect(quotaProblems(directory, LIMITS)).toEqual([]);
  expect(readQuotas(directory)).toEqual({ memoryBytes: 999424, tasks: 64, cpuQuotaPercent: 33.3 });
});

test("no limit reads as null, and is no problem where none was asked for", () => {
  const directory = cgroup({ "memory.max": "max\n", "pids.max": null, "cpu.max": "max 100000\n" });
  expect(readQuotas(directory)).toEqual({ memoryBytes: null, tasks: null, cpuQuotaPercent: null });
  expect(quotaProblems(directory, { timeout: 1000 })).toEqual([]);
});

test.each([
  ["memory", { "memory.max": "max\n" }, 'reads "max"'],
  ["memory", { "memory.max": null }, "no memory controller"],
  ["memory", { "memory.swap.max": "max\n" }, "swap"],
  ["tasks", { "pids.max": "65\n" }, 'reads "65"'],
  ["tasks", { "pids.max": null }, "no pids controller"],
  ["cpuQuota", { "cpu.max": "max 100000\n" }, 'reads "max 100000"'],
  ["cpuQuota", { "cpu.max": "33300 50000\n" }, 'reads "33300 50000"'],
])("a limit that did not take effect is a problem: %s with %j", (quota, changes, cause) => {
  expect(quotaProblems(cgroup(changes), LIMITS)).toEqual([
    { code: "LIMIT_UNAVAILABLE", key: ["limits", quota], message: expect.stringContaining(cause) },
  ]);
});

test("without swap accounting, a memory limit holds only where there is no swap", () => {
  const directory = cgroup({
    "memory.swap.max": null,
    none: SWAPS_HEADING,
    some: `${SWAPS_HEADING}/swapfile\tfile\t1024\t0\t-2\n`,
  });
  expect(quotaProblems(directory, LIMITS, join(directory, "none"))).toEqual([]);
  expect(quotaProblems(directory, LIMITS, join(directory, "some"))).toMatchObject([{ code: "LIMIT_UNAVAILABLE" }]);
});

test("killing a cgroup that has gone does nothing", () => {
  const directory = scratch();
  killCgroup(directory);
  expect(existsSync(join(directory, "cgroup.kill"))).toBe(false);
});
