import { chmodSync, statSync } from "node:fs";
import { CageError } from "../../core/contract/errors.js";
import type { Settings } from "../../core/contract/settings.js";
import type { CheckoutRoots } from "../../core/policy/site.js";
import { baseCommitOf, requireWorkspace, storedAt } from "./store.js";
import { beginUse } from "./uses.js";

/** Takes a checkout as one run's workspace, until `leave`, which never throws. */
export function enterCheckout(settings: Settings, id: string): { roots: CheckoutRoots; leave(): void } {
  refuseWithoutTools(settings);
  const stored = storedAt(settings.stateDir, id);
  const end = beginUse(stored, "shared");
  const leave = (): void => {
    try {
      end();
    } catch {
      // The mark counts for nothing once this process has ended.
    }
  };
  try {
    const baseCommit = baseCommitOf(stored);
    requireWorkspace(stored);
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
