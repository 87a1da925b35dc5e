// Who is using a checkout, across processes. Each user first leaves its mark and then looks for the others',
// so of two that must not meet, at least one sees the other.
import { randomBytes } from "node:crypto";
import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { currentPidSpace } from "../../core/audit/live.js";
import { CageError } from "../../core/contract/errors.js";
import { processStatus } from "../../core/base/processes.js";
import { errnoOf } from "../../core/state/state-files.js";
import { DAY_MS } from "../undo/store/budget.js";
import { namesIn } from "../undo/store/store.js";
import { notFound, type Stored } from "./store.js";

/** A checkout that nothing has used for so long is abandoned. */
export const ABANDONED_DAYS = 7;

/** Runs and diffs share a checkout. Whatever rebuilds or removes it needs it alone. */
export type Use = "shared" | "alone";

/** Returns what ends the use. A use also ends with its process. */
export function beginUse(stored: Stored, use: Use): () => void {
  const { boot, namespace } = currentPidSpace();
  const { pid } = process;
  const name = [use, boot, namespace, pid, processStatus(pid)?.startTime, randomBytes(6).toString("hex")].join("_");
  const end = (): void => rmSync(`${stored.uses}/${name}`, { force: true });
  try {
    writeFileSync(`${stored.uses}/${name}`, "");
  } catch (error) {
    throw errnoOf(error) === "ENOENT" ? notFound(stored.id) : error;
  }
  const rival = liveUses(stored).find((other) => other !== name && (use === "alone" || other.startsWith("alone")));
  if (!rival) return end;
  end();
  const cause = rival.startsWith("alone") ? "is being reset, read or removed" : "is in use by a run or a diff";
  throw new CageError("CHECKOUT_BUSY", `The checkout ${stored.id} ${cause}. Wait for that to end, and try again.`);
}

export async function whileUsing<Result>(stored: Stored, use: Use, work: () => Promise<Result>): Promise<Result> {
  const end = beginUse(stored, use);
  try {
    return await work();
  } finally {
    end();
  }
}

export function liveUses({ uses }: Stored): string[] {
  const here = currentPidSpace();
  return namesIn(uses).filter((name) => {
    const [, boot, namespace, pid, startTime] = name.split("_");
    if (boot !== here.boot) return false;
    // A container that shares this stateDir has pids of its own, so only time can tell that its user has gone.
    if (namespace !== here.namespace) return daysSinceChange(`${uses}/${name}`) < ABANDONED_DAYS;
    const status = processStatus(Number(pid));
    return status !== undefined && status.state !== "Z" && status.startTime === startTime;
  });
}

/** Infinite for what is missing. */
export function daysSinceChange(path: string): number {
  return (Date.now() - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? -Infinity)) / DAY_MS;
}
