import { existsSync } from "node:fs";
import { fileLock } from "../../core/helper/lock.js";
import type { Chore, GcContext } from "../../core/state/gc.js";
import { readState } from "../../core/state/state-files.js";
import { ABANDONED_DAYS, daysSinceChange } from "../../features/checkouts/uses.js";
import { namesIn } from "../../features/undo/store/store.js";
import { CONVERSATION_ID, conversationsDirectory, REMOVED, removeStored, storedAt, type Stored } from "./store.js";

/** An hour: one that is being made has no record in its first moment. */
const UNFINISHED_DAYS = 1 / 24;

/** The conversations that nothing has used for a long time, and what a killed process left of one. */
export function abandonedConversations(context: GcContext): Chore[] {
  const ids = namesIn(conversationsDirectory(context.stateDir)).map((name) => name.replace(REMOVED, ""));
  return ids
    .filter((id) => CONVERSATION_ID.test(id))
    .map((id) => storedAt(context.stateDir, id))
    .map((stored) => ({ kind: "conversation", path: stored.directory, collect: () => collect(stored, context) }));
}

async function collect(stored: Stored, context: GcContext): ReturnType<Chore["collect"]> {
  const removeIfAbandoned = async (): ReturnType<Chore["collect"]> => {
    const reason = whyAbandoned(stored, context);
    if (reason && !context.dryRun) await removeStored(stored);
    return reason ? [{ path: stored.directory, reason }] : [];
  };
  if (!whyAbandoned(stored, context)) return [];
  // A turn may begin at this very moment, so look again while none can.
  const canBeUsed = existsSync(stored.record) && !context.dryRun;
  return canBeUsed ? fileLock(stored.lock, removeIfAbandoned) : removeIfAbandoned();
}

function whyAbandoned({ directory, record, lastRun }: Stored, context: GcContext): string | undefined {
  if (existsSync(directory + REMOVED)) return "it was left half removed";
  if (!existsSync(directory)) return undefined;
  if (!existsSync(record)) return daysSinceChange(directory) > UNFINISHED_DAYS ? "it was left half made" : undefined;
  if (daysSinceChange(record) <= ABANDONED_DAYS) return undefined;
  const run = readState(lastRun);
  return context.liveRuns().some(({ id }) => id === run) ? undefined : `it was not used for ${ABANDONED_DAYS} days`;
}
