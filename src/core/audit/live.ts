// The list of live runs: one record for each, from before its command starts until its report is written.
import { existsSync, readFileSync, readlinkSync, unlinkSync } from "node:fs";
import { messageOf } from "../base/errors.js";
import { processStatus } from "../base/processes.js";
import { CageError } from "../contract/errors.js";
import type { RunningRun } from "../contract/evidence.js";
import { keysOf } from "../state/directories.js";
import { statePath } from "../state/kind.js";
import { LIVE_RUNS, type LiveRecord, type PidSpace } from "../state/kinds.js";
import { Records } from "../state/records.js";

/** A start looks at no more records than these, so that it costs the same beside any number of runs. */
const SWEEP = { kept: 8, all: 256 };

/** The live runs of this `stateDir` that this process can see, oldest first. Records that a crash left are removed. */
export function listRuns(stateDir: string): RunningRun[] {
  return liveRecords(stateDir).map((record) => record.run);
}

export function liveRecords(stateDir: string): LiveRecord[] {
  const space = currentPidSpace();
  const live: LiveRecord[] = [];
  for (const id of recordedIds(stateDir)) {
    const found = examine(stateDir, id, space);
    if (found === "stale") unregisterRun(stateDir, id);
    else if (found !== "unknown") live.push(found);
  }
  return live.sort((one, other) => Date.parse(one.run.startedAt) - Date.parse(other.run.startedAt));
}

/** Those of the runs that are not live. It looks at only a few live ones, so beside many it may leave some out. */
export function endedAmong(stateDir: string, ids: string[]): string[] {
  const recorded = new Set(recordedIds(stateDir));
  const space = currentPidSpace();
  let live = 0;
  return ids.filter((id) => {
    if (!recorded.has(id)) return true;
    if (live > SWEEP.kept) return false;
    const isLive = typeof examine(stateDir, id, space) === "object";
    if (isLive) live++;
    return !isLive;
  });
}

/** Also removes records that killed runs left. */
export function registerRun(stateDir: string, run: RunningRun, space: PidSpace, directory: string): void {
  new Records(stateDir, LIVE_RUNS).write(run.id, { run, ...space, startTime: startTimeOf(run.pid), directory });
  // probe stale-records-swept: remove
  sweep(stateDir, run.id, space);
}

export function unregisterRun(stateDir: string, id: string): void {
  try {
    unlinkSync(statePath(stateDir, LIVE_RUNS, id));
  } catch {
    // A record that stays is stale once its keeper has ended, and is then never listed.
  }
}

export function isRegistered(stateDir: string, id: string): boolean {
  return existsSync(statePath(stateDir, LIVE_RUNS, id));
}

/** Whether the record's pid is still its keeper's. */
export function isAlive({ run, startTime }: LiveRecord): boolean {
  const presentStartTime = startTimeOf(run.pid);
  if (presentStartTime === undefined) return false;
  // probe stale-pid-ignored: true
  return presentStartTime === startTime;
}

export function currentPidSpace(): PidSpace {
  const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  return { boot, namespace: readlinkSync("/proc/self/ns/pid") };
}

/** It begins at a random record, so that long-lived runs cannot hide the rest from every start. */
function sweep(stateDir: string, ownId: string, space: PidSpace): void {
  const ids = recordedIds(stateDir).filter((id) => id !== ownId);
  const first = Math.floor(Math.random() * ids.length);
  let kept = 0;
  for (const id of [...ids.slice(first), ...ids.slice(0, first)].slice(0, SWEEP.all)) {
    if (examine(stateDir, id, space) === "stale") unregisterRun(stateDir, id);
    else kept++;
    if (kept > SWEEP.kept) return;
  }
}

function examine(stateDir: string, id: string, { boot, namespace }: PidSpace): LiveRecord | "stale" | "unknown" {
  const record = readIfPossible(stateDir, id);
  if (!record) return "unknown";
  if (record.boot !== boot) return "stale";
  // A container that shares this stateDir has pids of its own: its records cannot be judged from here.
  if (record.namespace !== namespace) return "unknown";
  return isAlive(record) ? record : "stale";
}

/** One run's record must not keep another from starting. */
function readIfPossible(stateDir: string, id: string): LiveRecord | undefined {
  try {
    return new Records(stateDir, LIVE_RUNS).read(id);
  } catch {
    return undefined;
  }
}

function recordedIds(stateDir: string): string[] {
  try {
    return keysOf(stateDir, LIVE_RUNS);
  } catch (cause) {
    const message = `The live runs cannot be listed: ${messageOf(cause)}. Check stateDir, and run as its owner.`;
    throw new CageError("STATE_UNAVAILABLE", message, { cause });
  }
}

function startTimeOf(pid: number): string | undefined {
  const status = processStatus(pid);
  return status?.state === "Z" ? undefined : status?.startTime;
}
