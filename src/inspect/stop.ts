import { setTimeout as sleep } from "node:timers/promises";
import { isAlive, isRegistered, liveRecords, unregisterRun } from "../core/audit/live.js";
import type { LiveRecord } from "../core/state/kinds.js";
import { readLog } from "../core/audit/log-reader.js";
import { appendEntry } from "../core/audit/log-writer.js";
import { CageError } from "../core/contract/errors.js";
import { errnoOf, messageOf } from "../core/base/errors.js";
import type { StopOptions, StopResult } from "../core/contract/evidence.js";

const PATIENCE_MS = 10_000;
/** A keeper that answers gives the run one second to end, and then kills it. */
const ANSWER_MS = 3000;
const POLL_MS = 20;

/** Ends a run as `cancelled` and waits for it. `id` may be the start of one. */
export async function stopRun(stateDir: string, id: string, { killProcesses }: StopOptions = {}): Promise<StopResult> {
  if (killProcesses !== undefined && typeof killProcesses !== "function") {
    throw new CageError("CONFIG_INVALID", "killProcesses must be a function.");
  }
  const record = findRecord(stateDir, id);
  const { run } = record;
  const isOver = (): boolean => !isAlive(record) || !isRegistered(stateDir, run.id);
  signalKeeper(record, "SIGTERM");
  const ended = await becomes(isOver, killProcesses ? ANSWER_MS : PATIENCE_MS);
  if (ended || !killProcesses) return { run, ended };

  // probe force-kills-processes: remove
  await killBelowKeeper(record, killProcesses);
  // A keeper that was only stopped now reports the end and cleans up, which nothing else can do as well.
  // probe force-kills-processes: remove
  if (!(await becomes(isOver, ANSWER_MS))) signalKeeper(record, "SIGKILL");
  const killed = await becomes(isOver, PATIENCE_MS);
  // probe forced-end-logged: remove
  if (killed) await recordEnd(stateDir, run.id);
  return { run, ended: killed, forced: true };
}

function findRecord(stateDir: string, id: string): LiveRecord {
  const matches = liveRecords(stateDir).filter(({ run }) => id !== "" && run.id.startsWith(id));
  const record = matches.length === 1 ? matches[0] : matches.find(({ run }) => run.id === id);
  if (record) return record;
  const cause = matches.length > 1 ? "More than one live run has" : "No live run has";
  throw new CageError(
    "RUN_NOT_FOUND",
    `${cause} an id that starts with ${JSON.stringify(id)}. \`runcage ps\` lists them.`,
  );
}

/** The keeper is held still meanwhile: it then keeps its pid, and adopts the children of each process that dies. */
async function killBelowKeeper(record: LiveRecord, killProcesses: (keeper: number) => Promise<void>): Promise<void> {
  if (!signalKeeper(record, "SIGSTOP")) return;
  try {
    await killProcesses(record.run.pid);
  } finally {
    signalKeeper(record, "SIGCONT");
  }
}

/** False if the keeper has gone. Its pid may be another process's by now, so each signal looks first. */
function signalKeeper(record: LiveRecord, signal: NodeJS.Signals): boolean {
  try {
    return isAlive(record) && process.kill(record.run.pid, signal);
  } catch (cause) {
    if (errnoOf(cause) === "ESRCH") return false;
    const message = `Run ${record.run.id} cannot be signalled: ${messageOf(cause)}. Stop it as the user who started it.`;
    throw new CageError("RUN_NOT_FOUND", message, { cause });
  }
}

/** The run's supervisor writes the `end` entry. Where it is dead or stuck too, the log says what is known here. */
async function recordEnd(stateDir: string, id: string): Promise<void> {
  await becomes(() => !isRegistered(stateDir, id), ANSWER_MS);
  unregisterRun(stateDir, id);
  try {
    const [last] = await readLog(stateDir, { id, last: 1 });
    if (!last || last.event === "start" || last.event === "allowed")
      await appendEntry(stateDir, { event: "killed", id });
  } catch (cause) {
    const message = `Run ${id} was killed, but the audit log does not say so: ${messageOf(cause)}`;
    throw new CageError("AUDIT_FAILED", message, { cause });
  }
}

async function becomes(condition: () => boolean, withinMs: number): Promise<boolean> {
  const deadline = performance.now() + withinMs;
  while (!condition() && performance.now() < deadline) await sleep(POLL_MS);
  return condition();
}
