import { resolve } from "node:path";
import { CageError } from "../../core/contract/errors.js";
import { errnoOf, messageOf } from "../../core/state/state-files.js";
import type { Checkout, CheckoutRequest } from "../../core/contract/checkout.js";
import type { Settings } from "../../core/contract/settings.js";
import type { HelperBinary } from "../../core/helper/binary.js";
import { createCheckout } from "./create.js";
import { diffCheckout } from "./diff.js";
import { disposeCheckout } from "./dispose.js";
import { refuseWithoutTools } from "./enter.js";
import type { GitOptions } from "./git.js";
import { checkRequest } from "./request.js";
import { baseCommitOf, storedAt, type Stored } from "./store.js";
import { beginUse } from "./uses.js";
import { resetCheckout } from "./workspace.js";

/** Makes a checkout, or opens one again. */
export async function openCheckout(
  settings: Settings,
  helper: HelperBinary,
  request: CheckoutRequest,
): Promise<Checkout> {
  const { id, repo, ref = "HEAD" } = checkRequest(request);
  refuseWithoutTools(settings);
  const git = { helper, hostEnv: settings.hostEnv };
  return withCageErrors(async () => {
    if (id === undefined)
      return handleFor(await createCheckout(settings.stateDir, resolve(settings.cwd, repo), ref, git), git);
    const stored = storedAt(settings.stateDir, id);
    // Opening counts as a use, so that gc leaves it alone.
    beginUse(stored, "shared")();
    return handleFor(stored, git);
  });
}

function handleFor(stored: Stored, git: GitOptions): Checkout {
  // One handle's calls take turns, where they would otherwise refuse each other.
  let last: Promise<unknown> = Promise.resolve();
  const inTurn = <Result>(work: () => Promise<Result>): Promise<Result> => {
    const result = last.then(() => withCageErrors(work));
    last = result.catch(() => {});
    return result;
  };
  return {
    id: stored.id,
    path: stored.work,
    baseCommit: baseCommitOf(stored),
    diff: () => inTurn(() => diffCheckout(stored, git)),
    reset: () => inTurn(() => resetCheckout(stored, git)),
    dispose: () => inTurn(() => disposeCheckout(stored)),
  };
}

async function withCageErrors<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (cause) {
    if (cause instanceof CageError) throw cause;
    const isFull = ["ENOSPC", "EDQUOT"].includes(errnoOf(cause) ?? "");
    const remedy = isFull ? "Free some space, for instance with `runcage gc`" : "Check stateDir, and run as its owner";
    const message = `The checkout's files cannot be used: ${messageOf(cause)}. ${remedy}.`;
    throw new CageError(isFull ? "DISK_FULL" : "STATE_UNAVAILABLE", message, { cause });
  }
}
