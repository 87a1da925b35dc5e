import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import { errnoOf, messageOf } from "../../core/base/errors.js";
import { Gate } from "../../core/base/gate.js";
import { checkOptions } from "../../core/config/options.js";
import type { Checkout, CheckoutRequest } from "../../core/contract/checkout.js";
import { CageError } from "../../core/contract/errors.js";
import type { Settings } from "../../core/contract/settings.js";
import { gitRunner } from "../../core/enforce/caged-git.js";
import type { GitRunner } from "../../core/git/repository.js";
import type { HelperBinary } from "../../core/helper/binary.js";
import { noteCagePlaces } from "../../core/state/cage-places.js";
import { createCheckout } from "./create.js";
import { diffCheckout } from "./diff.js";
import { refuseWithoutTools } from "./enter.js";
import { StoredCheckout } from "./store.js";
import { resetCheckout } from "./workspace.js";

type Checked = { id: string; repo?: undefined; ref?: undefined } | { id?: undefined; repo: string; ref?: string };

const LONGEST = 4096;

/** Makes a checkout, or opens one again. */
export async function openCheckout(
  settings: Settings,
  helper: HelperBinary,
  request: CheckoutRequest,
): Promise<Checkout> {
  const { id, repo, ref = "HEAD" } = checkRequest(request);
  refuseWithoutTools(settings);
  const runner = gitRunner({ helper, hostEnv: settings.hostEnv });
  return withCageErrors(async () => {
    const stored = new StoredCheckout(settings.stateDir, id ?? randomBytes(10).toString("hex"), helper);
    // Opening counts as a use, so that gc leaves it alone.
    if (repo === undefined) return stored.whileUsing("shared", () => handleFor(stored, runner));
    await createCheckout(stored, resolve(settings.cwd, repo), ref, runner);
    // If that fails, the first run in it warns.
    noteCagePlaces(settings);
    return handleFor(stored, runner);
  });
}

function checkRequest(request: CheckoutRequest): Checked {
  const usage = 'checkout() takes { repo: "path", ref: "main" } for a new checkout, or { id } for one that exists.';
  if (typeof request !== "object" || request === null) throw new CageError("CONFIG_INVALID", usage);
  const checked = request as Checked;
  checkOptions(checked, { repo: null, ref: null, id: null });
  for (const [name, value] of Object.entries<unknown>(checked)) {
    const isText = typeof value === "string" && value !== "" && value.length <= LONGEST && !value.includes("\0");
    if (isText || value === undefined) continue;
    throw new CageError("CONFIG_INVALID", `${name} must be a string of 1 to ${LONGEST} characters without NUL bytes.`);
  }
  const isNew = checked.id === undefined;
  if (isNew === (checked.repo === undefined) || (!isNew && checked.ref !== undefined))
    throw new CageError("CONFIG_INVALID", usage);
  return checked;
}

function handleFor(stored: StoredCheckout, runner: GitRunner): Checkout {
  // One handle's calls take turns, where they would otherwise refuse each other.
  const turns = new Gate(1);
  const inTurn = <Result>(work: () => Promise<Result>): Promise<Result> => turns.during(() => withCageErrors(work));
  return {
    id: stored.id,
    path: stored.work,
    baseCommit: stored.baseCommit(),
    diff: () => inTurn(() => diffCheckout(stored, runner)),
    reset: () => inTurn(() => resetCheckout(stored, runner)),
    dispose: () => inTurn(() => stored.dispose()),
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
