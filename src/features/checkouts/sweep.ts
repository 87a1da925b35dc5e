// Removes the checkouts that nothing has used for a long time, and those whose process has gone.
import { nameOf } from "../../core/base/paths.js";
import { gitRunner } from "../../core/enforce/caged-git.js";
import type { GitRunner } from "../../core/git/repository.js";
import type { HelperBinary } from "../../core/helper/binary.js";
import { entriesOf, isOlderThan, keptForDays } from "../../core/state/gc.js";
import type { Chore, GcContext, Kind, RecordKind } from "../../core/state/kind.js";
import { disown, isOrphaned } from "../../core/state/owner.js";
import { Records } from "../../core/state/records.js";
import { diffCheckout } from "./diff.js";
import { hasCode } from "../../core/contract/errors.js";
import { ABANDONED_DAYS, CHECKOUTS, StoredCheckout } from "./store.js";

/** An hour. One that is being made has no lease in its first moment. */
const HALF_MADE_DAYS = 1 / 24;
const ORPHANED = "its process has gone";

/** The patches of temporary checkouts whose process was killed. */
export const UNFINISHED: RecordKind<Buffer> = {
  name: "unfinished",
  path: "unfinished",
  key: /^[0-9a-f]{20}\.patch$/,
  durable: true,
  schema: { parse: (bytes) => bytes, print: (bytes) => bytes },
  ...keptForDays(ABANDONED_DAYS),
};

export const SWEPT_CHECKOUTS: Kind = { ...CHECKOUTS, sweep: abandonedCheckouts };

/** What cannot be removed now is left for `gc`, which says why. */
export async function sweepOrphans(stateDir: string, runner: GitRunner, helper: HelperBinary): Promise<void> {
  for (const stored of allCheckouts(stateDir, helper)) await removeOrphan(stored, stateDir, runner).catch(() => {});
}

export function allCheckouts(stateDir: string, helper?: HelperBinary): StoredCheckout[] {
  return entriesOf({ stateDir }, CHECKOUTS).map((entry) => new StoredCheckout(stateDir, nameOf(entry), helper));
}

function abandonedCheckouts(context: GcContext): Chore[] {
  return allCheckouts(context.stateDir).map((stored) => ({
    path: stored.directory,
    async collect() {
      try {
        const reason = await sweep(stored, context);
        return reason ? [{ path: stored.directory, reason }] : [];
      } catch (error) {
        if (hasCode(error, "CHECKOUT_BUSY", "CHECKOUT_NOT_FOUND")) return [];
        throw error;
      }
    },
  }));
}

/** Says why the checkout is garbage, and removes it unless `dryRun`. Undefined if it is to stay. */
async function sweep(stored: StoredCheckout, { stateDir, dryRun }: GcContext): Promise<string | undefined> {
  if (dryRun && (await isOrphaned(stored.directory))) return ORPHANED;
  const orphaned = dryRun ? undefined : await removeOrphan(stored, stateDir, gitRunner({}));
  if (orphaned) return orphaned;
  // The lease would turn a run away, so it is taken only on what looks abandoned.
  if (!whyAbandoned(stored)) return undefined;
  const end = await stored.lease("exclusive");
  try {
    const reason = whyAbandoned(stored);
    if (reason && !dryRun) await stored.remove();
    return reason;
  } finally {
    end();
  }
}

async function removeOrphan(stored: StoredCheckout, stateDir: string, runner: GitRunner): Promise<string | undefined> {
  // probe owned-checkout-stays: !stored.isWhole()
  if (!(await isOrphaned(stored.directory, stored.helper))) return undefined;
  const patches = new Records(stateDir, UNFINISHED);
  const name = `${stored.id}.patch`;
  let patch: Buffer | undefined;
  try {
    if (stored.isWhole()) patch = await diffCheckout(stored, runner);
  } catch (error) {
    // Its files are the only copy of the work, so it stays as long as any other checkout.
    if (!hasCode(error, "CHECKOUT_BUSY", "CHECKOUT_NOT_FOUND")) disown(stored.directory);
    return undefined;
  }
  // probe orphans-work-saved: remove
  if (patch?.length) patches.write(name, patch);
  await stored.dispose();
  return patch?.length ? `${ORPHANED}. Its unfinished work is in ${patches.path(name)}` : ORPHANED;
}

function whyAbandoned(stored: StoredCheckout): string | undefined {
  if (!stored.isWhole()) {
    return isOlderThan(stored.directory, HALF_MADE_DAYS) ? "it was left half made or half removed" : undefined;
  }
  return isOlderThan(stored.lastUse(), ABANDONED_DAYS) ? `it was not used for ${ABANDONED_DAYS} days` : undefined;
}
