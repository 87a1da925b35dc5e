import { existsSync } from "node:fs";
import type { Chore, GcContext } from "../../core/state/gc.js";
import { namesIn } from "../undo/store/store.js";
import { disposeCheckout } from "./dispose.js";
import { CHECKOUT_ID, checkoutsDirectory, storedAt, type Stored } from "./store.js";
import { ABANDONED_DAYS, daysSinceChange, liveUses } from "./uses.js";

/** An hour: one that is being made has no mark of use in its first moment. */
const UNFINISHED_DAYS = 1 / 24;

/** The checkouts that nothing has used for a long time, and what a killed process left of one. */
export function abandonedCheckouts({ stateDir, dryRun }: GcContext): Chore[] {
  const ids = namesIn(checkoutsDirectory(stateDir)).filter((name) => CHECKOUT_ID.test(name));
  return ids.map((id) => {
    const stored = storedAt(stateDir, id);
    const collect = async (): ReturnType<Chore["collect"]> => {
      const reason = whyAbandoned(stored);
      if (reason && !dryRun) await disposeCheckout(stored);
      return reason ? [{ path: stored.directory, reason }] : [];
    };
    return { kind: "checkout", path: stored.directory, collect };
  });
}

function whyAbandoned(stored: Stored): string | undefined {
  if (liveUses(stored).length > 0) return undefined;
  if (existsSync(stored.record))
    return daysSinceChange(stored.uses) > ABANDONED_DAYS ? `it was not used for ${ABANDONED_DAYS} days` : undefined;
  return daysSinceChange(stored.directory) > UNFINISHED_DAYS ? "it was left half made or half removed" : undefined;
}
