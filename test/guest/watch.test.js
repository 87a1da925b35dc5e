import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FROM, setUpUser, stopUserManager } from "./machine.js";

const LIBRARY = join(import.meta.dirname, "../../dist/lib/index.js");
const MIB = 2 ** 20;
const LIMITS = { memory: 32 * MIB, tasks: 20, disk: 16 * MIB };

// All twenty wait until the last has started. Each hog is bounded, at over ten times its limit. The fork loop prints a
// byte for each child.
const GATEWAY = `
import { text } from "node:stream/consumers";
import { createCage } from ${JSON.stringify(LIBRARY)};
const cage = await createCage({ profile: "tools", scope: "watch", limits: ${JSON.stringify(LIMITS)} });
const scripts = [
  "dd if=/dev/zero of=/dev/null bs=400M count=1000",
  "for i in $(seq 300); do sleep 600 & echo; done; wait",
  "head -c 200M /dev/zero >filler; sleep 600",
  ...Array(17).fill("for i in 1 2 3; do seq 20000 | sort -r >sorted; sleep 1; done"),
];
const runs = await Promise.all(scripts.map((script) => cage.spawn(["sh", "-c", "read go; " + script], { stdio: "pipe" })));
for (const run of runs) run.stdin.end("go\\n");
for (const run of runs) run.stderr.resume();
const outcomes = runs.map(async (run) => ({ printed: await text(run.stdout), ...(await run.result) }));
console.log(JSON.stringify(await Promise.all(outcomes)));
await cage.close();`;

test("without a user manager, three hogs among twenty jobs are each ended and named, and the rest finish", async () => {
  await stopUserManager();
  const { root, start, run } = await setUpUser(FROM.bare);
  expect((await run(["--profile", "tools", "--memory", "32MiB"], "true")).stderr).toContain("NO_USER_BUS");
  writeFileSync(join(root, "gateway.mjs"), GATEWAY, { mode: 0o644 });
  const { stdout, stderr } = await start(join(root, "gateway.mjs"));
  expect(stderr).toBe("");
  const [memory, tasks, disk, ...others] = JSON.parse(stdout);
  expect([memory, tasks, disk].map(({ outcome }) => outcome)).toEqual(["memory-limit", "task-limit", "disk-limit"]);
  expect(others.map(({ exitCode }) => exitCode)).toEqual(Array(17).fill(0));
  const reached = [memory.usage.peakMemoryBytes / MIB, tasks.printed.length, disk.usage.diskBytes / MIB];
  console.log("Reached: %d MiB of memory, %d children, %d MiB of disk", ...reached.map(Math.round));
});
