// Removes the conversations that nothing has used for a long time, and those whose process has gone.
import { existsSync } from "node:fs";
import { nameOf } from "../../core/base/paths.js";
import type { HelperBinary } from "../../core/helper/binary.js";
import { entriesOf, isOlderThan } from "../../core/state/gc.js";
import type { Chore, GcContext, Kind } from "../../core/state/kind.js";
import { isOrphaned } from "../../core/state/owner.js";
import { ABANDONED_DAYS, CONVERSATIONS, DYING_PATIENCE_MS, REMOVED, StoredConversation } from "./store.js";

/** An hour: one that is being made has no terms in its first moment. */
const HALF_MADE_DAYS = 1 / 24;

export const SWEPT_CONVERSATIONS: Kind = { ...CONVERSATIONS, sweep: abandonedConversations };

/** What cannot be removed now is left for `gc`, which says why. */
export async function sweepOrphans(stateDir: string, helper: HelperBinary): Promise<void> {
  const sweepOne = async (stored: StoredConversation): Promise<void> => {
    if (await isOrphaned(stored.directory, helper)) await stored.withLock({ helper, waitMs: 0 }, () => stored.remove());
  };
  for (const stored of allConversations(stateDir)) await sweepOne(stored).catch(() => {});
}

export function allConversations(stateDir: string): StoredConversation[] {
  const ids = entriesOf({ stateDir }, CONVERSATIONS).map((path) => nameOf(path).replace(REMOVED, ""));
  return ids.map((id) => new StoredConversation(stateDir, id));
}

function abandonedConversations(context: GcContext): Chore[] {
  const all = allConversations(context.stateDir);
  return all.map((stored) => ({ path: stored.directory, collect: () => sweep(stored, context) }));
}

async function sweep(stored: StoredConversation, context: GcContext): ReturnType<Chore["collect"]> {
  const removeIfAbandoned = async (): ReturnType<Chore["collect"]> => {
    const reason = await whyAbandoned(stored, context);
    if (reason && !context.dryRun) await stored.remove();
    return reason ? [{ path: stored.directory, reason }] : [];
  };
  if (!(await whyAbandoned(stored, context))) return [];
  // A turn may begin at this very moment, so look again while none can.
  const canBeUsed = existsSync(`${stored.directory}/terms.json`) && !context.dryRun;
  return canBeUsed ? stored.withLock({ waitMs: DYING_PATIENCE_MS }, removeIfAbandoned) : removeIfAbandoned();
}

/** Undefined while it may be wanted. Changes nothing. */
async function whyAbandoned(stored: StoredConversation, context: GcContext): Promise<string | undefined> {
  const { directory } = stored;
  if (existsSync(directory + REMOVED)) return "it was left half removed";
  if (await isOrphaned(directory)) return "its process has gone";
  const terms = `${directory}/terms.json`;
  const hasTerms = existsSync(terms);
  // One that has had a turn was made whole, and has lost damaged terms since. Its workspace is kept as long as any.
  const isHalfMade = !hasTerms && !existsSync(`${directory}/last-run`);
  if (isHalfMade) return isOlderThan(directory, HALF_MADE_DAYS) ? "it was left half made" : undefined;
  if (!isOlderThan(hasTerms ? terms : directory, ABANDONED_DAYS)) return undefined;
  const run = stored.peekLastRun();
  return context.liveRuns().some(({ id }) => id === run) ? undefined : `it was not used for ${ABANDONED_DAYS} days`;
}
