import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { CageError } from "../contract/errors.js";
import { readBounded } from "../fs/read.js";
import { processStatus } from "../base/processes.js";
import { errnoOf, messageOf, writeState } from "../state/state-files.js";
import type { RunningRun } from "../contract/evidence.js";

const LARGEST_RECORD = 2 ** 20;
/** A record that is unreadable for longer than this is not being written: its writer died. */
const WRITING_MS = 60_000;
/** A start looks at no more records than these, so that it costs the same beside any number of runs. */
const SWEEP = { kept: 8, all: 256 };

/** Where pids have their meaning: one boot of one machine, and one pid namespace. */
export interface PidSpace {
  boot: string;
  namespace: string;
}

/** A pid alone may have been reused. With its space and its start time it names one process for ever. */
export interface LiveRecord extends PidSpace {
  run: RunningRun;
  startTime: string | undefined;
  /** The run's root directory, where its supervisor listens. An older runcage wrote none. */
  directory?: string;
}

/** The live runs of this `stateDir` that this process can see, oldest first. Records that a crash left are removed. */
export function listRuns(stateDir: string): RunningRun[] {
  return liveRecords(stateDir).map((record) => record.run);
}

export function liveRecords(stateDir: string): LiveRecord[] {
  const space = currentPidSpace();
  const live: LiveRecord[] = [];
  for (const id of recordedIds(stateDir)) {
    const found = examine(recordPath(stateDir, id), space);
    if (found === "stale") unregisterRun(stateDir, id);
    else if (found !== "unknown") live.push(found);
  }
  return live.sort((one, other) => Date.parse(one.run.startedAt) - Date.parse(other.run.startedAt));
}

/** Those of the runs that are not live. It looks at only a few live ones, so beside many it may leave some out. */
export function endedAmong(stateDir: string, ids: string[]): string[] {
  const [recorded, space] = [new Set(recordedIds(stateDir)), currentPidSpace()];
  let live = 0;
  return ids.filter((id) => {
    if (!recorded.has(id)) return true;
    if (live > SWEEP.kept) return false;
    const isLive = typeof examine(recordPath(stateDir, id), space) === "object";
    if (isLive) live++;
    return !isLive;
  });
}

/** Also removes records that killed runs left. */
export function registerRun(stateDir: string, run: RunningRun, space: PidSpace, directory?: string): void {
  const record: LiveRecord = { run, ...space, startTime: startTimeOf(run.pid), directory };
  writeState(recordPath(stateDir, run.id), JSON.stringify(record));
  sweep(stateDir, run.id, space);
}

export function unregisterRun(stateDir: string, id: string): void {
  try {
    unlinkSync(recordPath(stateDir, id));
  } catch {
    // A record that stays is stale once its keeper has ended, and is then never listed.
  }
}

export function isRegistered(stateDir: string, id: string): boolean {
  return existsSync(recordPath(stateDir, id));
}

/** Whether the record's pid is still its keeper's. */
export function isAlive({ run, startTime }: LiveRecord): boolean {
  return startTime !== undefined && startTimeOf(run.pid) === startTime;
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
    if (examine(recordPath(stateDir, id), space) === "stale") unregisterRun(stateDir, id);
    else if (++kept > SWEEP.kept) return;
  }
}

function examine(path: string, { boot, namespace }: PidSpace): LiveRecord | "stale" | "unknown" {
  const bytes = readBounded(path, LARGEST_RECORD);
  if (!bytes) return "unknown";
  const record = parseRecord(bytes);
  if (!record) return ageOf(path) > WRITING_MS ? "stale" : "unknown";
  if (record.boot !== boot) return "stale";
  // A container that shares this stateDir has pids of its own: its records cannot be judged from here.
  if (record.namespace !== namespace) return "unknown";
  return isAlive(record) ? record : "stale";
}

function recordedIds(stateDir: string): string[] {
  try {
    return readdirSync(join(stateDir, "live"));
  } catch (cause) {
    if (errnoOf(cause) === "ENOENT") return [];
    const message = `The live runs cannot be listed: ${messageOf(cause)}. Check stateDir, and run as its owner.`;
    throw new CageError("STATE_UNAVAILABLE", message, { cause });
  }
}

function parseRecord(bytes: Buffer): LiveRecord | undefined {
  try {
    const record = JSON.parse(bytes.toString()) as LiveRecord;
    return Number.isInteger(record.run.pid) && record.run.pid > 1 ? record : undefined;
  } catch {
    return undefined;
  }
}

function ageOf(path: string): number {
  return Date.now() - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity);
}

function startTimeOf(pid: number): string | undefined {
  const status = processStatus(pid);
  return status?.state === "Z" ? undefined : status?.startTime;
}

function recordPath(stateDir: string, id: string): string {
  return join(stateDir, "live", id);
}
