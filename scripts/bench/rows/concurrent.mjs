import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { boundLine } from "../table.mjs";
import { runCaged } from "../world.mjs";

const RUNS = 200;

/** Starts all runs at once, holds them until every one is up, and ends them at once. */
export async function measure({ world }) {
  const cage = await world().cage();
  await runCaged(cage, ["true"]);
  const delay = monitorEventLoopDelay({ resolution: 1 });
  const watched = async (work) => {
    delay.enable();
    // The monitor sees only what lies between two of its ticks.
    await sleep(5);
    const settled = await Promise.allSettled(work());
    await sleep(5);
    delay.disable();
    const stall = delay.max / 1e6;
    delay.reset();
    for (const { reason } of settled.filter(({ reason }) => reason).slice(0, 3)) console.error(reason);
    return { values: settled.flatMap(({ value }) => value ?? []), stall };
  };

  const started = await watched(() => Array.from({ length: RUNS }, () => startCat(cage)));
  const megabytes = helperBytes() / started.values.length / 1e6;
  const ended = await watched(() => started.values.map((live) => (live.stdin.end(), live.result)));
  await cage.close();
  const plain = [];
  while (plain.length < RUNS) plain.push(await startPlainCat());
  const uncaged = await watched(() => plain.map((child) => (child.stdin.end(), once(child, "close"))));
  const failed = RUNS - ended.values.filter((report) => report.exitCode === 0).length;
  return [
    { work: `${RUNS} runs at once`, measured: `${failed} failed`, goal: "none fails", met: failed === 0 },
    boundLine("private memory of a run's helpers", megabytes, 2, "MB"),
    boundLine("longest event-loop stall as they start", started.stall, 20, "ms"),
    boundLine("the same as all end at one instant", ended.stall, 20, "ms"),
    { work: "that end uncaged, with child_process", measured: `${uncaged.stall.toFixed(1)} ms` },
  ];
}

async function startCat(cage) {
  const live = await cage.spawn(["cat"]);
  live.stdin.write("up\n");
  await Promise.race([once(live.stdout, "data"), live.result]);
  return live;
}

async function startPlainCat() {
  const child = spawn("cat");
  child.stdin.write("up\n");
  await once(child.stdout, "data");
  return child;
}

/** Of the keepers, which are this process's children, and their brokers. Pages that the two still share count twice. */
function helperBytes() {
  const processes = readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? describe(name) : []));
  const keepers = processes.filter(({ parent }) => parent === process.pid);
  const brokers = processes.filter(({ parent }) => keepers.some(({ pid }) => pid === parent));
  return [...keepers, ...brokers].reduce((sum, { bytes }) => sum + bytes, 0);
}

function describe(pid) {
  try {
    const status = readFileSync(`/proc/${pid}/status`, "utf8");
    const field = (name) => Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(status)?.[1] ?? 0);
    return [{ pid: Number(pid), parent: field("PPid"), bytes: field("RssAnon") * 1024 }];
  } catch {
    return [];
  }
}
