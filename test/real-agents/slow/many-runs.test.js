import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { IS_ISOLATED } from "../../support/agent-clis.js";
import { rounds } from "../../support/cage.js";
import { leftovers } from "../../support/codex.js";
import { say, shell } from "../../support/model-server.js";
import { setUpCodex } from "../../support/real-codex.js";

const MIB = 2 ** 20;

test.runIf(IS_ISOLATED)(
  "many Codex runs, 8 at a time, leave no process, descriptor, directory or growth in memory",
  { timeout: 600_000 },
  async () => {
    const { ask, model, home, cage } = await setUpCodex({ maxConcurrent: 8 });
    const runMany = async (count) => {
      const ran = Array.from({ length: count }, async (_, at) => {
        const reply = await ask([shell("setsid sleep 600 >/dev/null 2>&1 & echo hi >out.txt"), say(`Answer ${at}`)]);
        expect(reply).toMatchObject({ answer: `Answer ${at}`, toolCalls: 1, files: [{ path: "out.txt" }] });
      });
      await Promise.all(ran);
      model.requests.length = 0;
      return measure();
    };
    // The first runs load modules and fill pools.
    const before = await runMany(24);
    const after = await runMany(rounds(200));
    console.log({ before, after });
    expect(leftovers(home)).toEqual([]);
    expect(after.descriptors).toBeLessThanOrEqual(before.descriptors);
    expect(after.memory - before.memory).toBeLessThan(3 * MIB);
    await cage.close();
    expect(processesOf(home)).toEqual([]);
  },
);

async function measure() {
  setFlagsFromString("--expose-gc");
  for (let round = 0; round < 3; round += 1) {
    await sleep(200);
    runInNewContext("gc")();
  }
  const { heapUsed, external } = process.memoryUsage();
  return { memory: heapUsed + external, descriptors: readdirSync("/proc/self/fd").length };
}

/** This process's children, and whatever has a run's directory in its environment. */
function processesOf(home) {
  const read = (pid, name) => {
    try {
      return readFileSync(`/proc/${pid}/${name}`, "utf8");
    } catch {
      return "";
    }
  };
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .filter((pid) => read(pid, "environ").includes(home) || read(pid, "status").includes(`\nPPid:\t${process.pid}\n`))
    .map((pid) => read(pid, "cmdline"));
}
