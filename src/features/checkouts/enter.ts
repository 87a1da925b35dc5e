import { chmodSync, statSync } from "node:fs";
import { CageError } from "../../core/contract/errors.js";
import type { Settings } from "../../core/contract/settings.js";
import type { HelperBinary } from "../../core/helper/binary.js";
import type { CheckoutRoots } from "../../core/policy/site.js";
import { StoredCheckout } from "./store.js";

/** Takes a checkout as one run's workspace, until `leave`, which never throws. */
export async function enterCheckout(
  settings: Settings,
  id: string,
  helper?: HelperBinary,
): Promise<{ roots: CheckoutRoots; leave: () => void }> {
  refuseWithoutTools(settings);
  const stored = new StoredCheckout(settings.stateDir, id, helper);
  const leave = await stored.beginUse("shared");
  try {
    const baseCommit = stored.baseCommit();
    stored.requireWorkspace();
    // The last run may have locked itself out. It cannot have replaced this directory, whose parent is closed to it.
    chmodSync(stored.work, statSync(stored.work).mode | 0o700);
    return { roots: { path: stored.work, homes: stored.homes, baseCommit }, leave };
  } catch (error) {
    leave();
    throw error;
  }
}

export function refuseWithoutTools({ traits, profile }: Settings): void {
  if (traits.runsTools) return;
  const message = `A checkout is of no use in the ${profile} profile, which runs no tools. Use the tools or the project profile.`;
  throw new CageError("CONFIG_INVALID", message);
}
