import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { listRuns } from "../../core/audit/live.js";
import { CageError } from "../../core/contract/errors.js";
import type { HelperBinary } from "../../core/helper/binary.js";
import { Session } from "../../core/helper/session.js";
import { readState } from "../../core/state/state-files.js";
import { notFound, type Stored } from "./store.js";

/** The longest that a turn's timeout can be. */
const LOCK_PATIENCE_MS = 24 * 86_400_000;
const DYING_PATIENCE_MS = 60_000;

export interface Waiter {
  stateDir: string;
  helper: HelperBinary;
  /** Ends the wait, with its reason. */
  signal?: AbortSignal;
}

/** Does `work` while no turn of the conversation runs in any process. The kernel frees the lock of a killed one. */
export async function alone<Result>(stored: Stored, waiter: Waiter, work: () => Promise<Result>): Promise<Result> {
  const { signal } = waiter;
  signal?.throwIfAborted();
  const session = new Session(waiter.helper);
  const giveUp = (): void => void session.close();
  signal?.addEventListener("abort", giveUp);
  let isLocked = false;
  const locked = async (): Promise<Result> => {
    isLocked = true;
    signal?.removeEventListener("abort", giveUp);
    await outlastRun(stored, waiter);
    return work();
  };
  try {
    return await session.lock(stored.lock, locked, LOCK_PATIENCE_MS);
  } catch (error) {
    if (isLocked) throw error;
    signal?.throwIfAborted();
    throw existsSync(stored.record) ? error : notFound(stored.id);
  } finally {
    signal?.removeEventListener("abort", giveUp);
    await session.close();
  }
}

/** When a worker is killed, its lock may be free before the last process of its turn has gone. */
async function outlastRun({ id, lastRun }: Stored, { stateDir, signal }: Waiter): Promise<void> {
  const run = readState(lastRun);
  const deadline = Date.now() + DYING_PATIENCE_MS;
  for (;;) {
    signal?.throwIfAborted();
    if (run === undefined || !listRuns(stateDir).some((live) => live.id === run)) return;
    if (Date.now() > deadline) {
      const message = `An earlier turn of the conversation ${id} has not ended. End it with \`runcage stop ${run}\`.`;
      throw new CageError("CONVERSATION_BUSY", message);
    }
    await sleep(50);
  }
}
