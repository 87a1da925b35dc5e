import { existsSync, readdirSync, readFileSync, readlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { CageError } from "../base/errors.js";
import type { RunningRun } from "../contract/evidence.js";
import { errnoOf, messageOf, readState, writeState } from "../base/state-files.js";

const STOP_WAIT_MS = 10_000;
const POLL_MS = 10;
/** Field 22 of /proc/PID/stat, counted from the state, which is field 3. */
const START_TIME_FIELD = 19;

/** Where pids have their meaning: one boot of one machine, and one pid namespace. */
export interface PidSpace {
  boot: string;
  namespace: string;
}

/** A pid alone may have been reused. With its space and its start time it names one process for ever. */
interface LiveRecord extends PidSpace {
  run: RunningRun;
  startTime: string | undefined;
}

/** The live runs of this `stateDir` that this process can see, oldest first. Records that a crash left are removed. */
export function listRuns(stateDir: string): RunningRun[] {
  return liveRecords(stateDir).map((record) => record.run);
}

/** Ends a run as `cancelled` and waits for it. `id` may be the start of one. */
export async function stopRun(stateDir: string, id: string): Promise<{ run: RunningRun; ended: boolean }> {
  const matches = liveRecords(stateDir).filter(({ run }) => id !== "" && run.id.startsWith(id));
  const record = matches.length === 1 ? matches[0] : matches.find(({ run }) => run.id === id);
  if (!record) {
    const cause = matches.length > 1 ? "More than one live run has" : "No live run has";
    throw new CageError("RUN_NOT_FOUND", `${cause} an id that starts with ${JSON.stringify(id)}. See "runcage ps".`);
  }
  terminate(record);
  const isOver = (): boolean => !isAlive(record) || !existsSync(recordPath(stateDir, record.run.id));
  for (let waited = 0; !isOver() && waited < STOP_WAIT_MS; waited += POLL_MS) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  return { run: record.run, ended: isOver() };
}

export function registerRun(stateDir: string, run: RunningRun, space: PidSpace): void {
  const record: LiveRecord = { run, ...space, startTime: startTimeOf(run.pid) };
  writeState(recordPath(stateDir, run.id), JSON.stringify(record));
}

export function unregisterRun(stateDir: string, id: string): void {
  try {
    unlinkSync(recordPath(stateDir, id));
  } catch {
    // A record that stays is stale once its keeper has ended, and is then never listed.
  }
}

export function currentPidSpace(): PidSpace {
  const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  return { boot, namespace: readlinkSync("/proc/self/ns/pid") };
}

function liveRecords(stateDir: string): LiveRecord[] {
  const { boot, namespace } = currentPidSpace();
  const live: LiveRecord[] = [];
  for (const id of recordedIds(stateDir)) {
    const record = readRecord(recordPath(stateDir, id));
    // A container that shares this stateDir has pids of its own: its records cannot be judged from here.
    if (!record || (record.boot === boot && record.namespace !== namespace)) continue;
    if (record.boot === boot && isAlive(record)) live.push(record);
    else unregisterRun(stateDir, id);
  }
  return live.sort((one, other) => Date.parse(one.run.startedAt) - Date.parse(other.run.startedAt));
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

/** Undefined also for a record that is being written. */
function readRecord(path: string): LiveRecord | undefined {
  try {
    const record = JSON.parse(readState(path) ?? "") as LiveRecord;
    return Number.isInteger(record.run.pid) && record.run.pid > 1 ? record : undefined;
  } catch {
    return undefined;
  }
}

function terminate(record: LiveRecord): void {
  try {
    // Listing many runs takes a while, so look once more right before the signal.
    if (isAlive(record)) process.kill(record.run.pid, "SIGTERM");
  } catch (cause) {
    if (errnoOf(cause) === "ESRCH") return;
    const message = `Run ${record.run.id} cannot be signalled: ${messageOf(cause)}. Stop it as the user who started it.`;
    throw new CageError("RUN_NOT_FOUND", message, { cause });
  }
}

function isAlive({ run, startTime }: LiveRecord): boolean {
  return startTime !== undefined && startTimeOf(run.pid) === startTime;
}

function startTimeOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The name before the state is in parentheses, and may itself hold any.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? undefined : fields[START_TIME_FIELD];
  } catch {
    return undefined;
  }
}

function recordPath(stateDir: string, id: string): string {
  return join(stateDir, "live", id);
}
