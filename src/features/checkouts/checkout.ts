import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import { Gate } from "../../core/base/gate.js";
import { checkOptions, FLAG } from "../../core/config/options.js";
import type { Checkout, CheckoutRequest } from "../../core/contract/checkout.js";
import { CageError } from "../../core/contract/errors.js";
import type { Settings } from "../../core/contract/settings.js";
import { gitRunner, siteGit } from "../../core/enforce/caged-git.js";
import type { GitRunner } from "../../core/git/repository.js";
import type { HelperBinary } from "../../core/helper/binary.js";
import { loadPolicyData } from "../../core/policy/data.js";
import { crontabFor } from "../../core/policy/startup/crontab.js";
import { surveyAreas } from "../../core/policy/survey/areas.js";
import { noteCagePlaces } from "../../core/state/cage-places.js";
import type { EndLease } from "../../core/state/lease.js";
import { disown } from "../../core/state/owner.js";
import { createCheckout } from "./create.js";
import { diffCheckout, markCheckout } from "./diff.js";
import { refuseWithoutTools } from "./enter.js";
import { noticingFullDisk, withCageErrors } from "./errors.js";
import { findSource } from "./source.js";
import { StoredCheckout } from "./store.js";
import { sweepOrphans } from "./sweep.js";
import { resetCheckout } from "./workspace.js";

type Checked = { id?: string; repo?: string; ref?: string; temporary?: boolean };

const LONGEST = 4096;

/** Makes a checkout, or opens one again. */
export async function openCheckout(
  settings: Settings,
  helper: HelperBinary,
  request: CheckoutRequest,
): Promise<Checkout> {
  const { id, repo, ref = "HEAD", temporary = false } = checkRequest(request);
  refuseWithoutTools(settings);
  const { stateDir } = settings;
  const runner = noticingFullDisk(gitRunner({ helper, hostEnv: settings.hostEnv }));
  return withCageErrors(stateDir, async () => {
    const stored = new StoredCheckout(stateDir, id ?? randomBytes(10).toString("hex"), helper);
    // Opening counts as a use, so that gc leaves it alone.
    if (repo === undefined) return stored.whileUsing("shared", () => handleFor(stored, runner));
    if (temporary) await sweepOrphans(stateDir, runner, helper);
    const source = findSource(resolve(settings.cwd, repo));
    const copier = Object.keys(source.refFormat).length > 0 ? await reftableGit(settings, helper) : runner;
    const release = await createCheckout(stored, { source, ref, temporary }, copier);
    // If that fails, the first run in it warns.
    noteCagePlaces(settings);
    return handleFor(stored, runner, release);
  });
}

/** The system's git may be too old for reftable. The copy has plain refs, so only making it needs the user's git. */
async function reftableGit(settings: Settings, helper: HelperBinary): Promise<GitRunner> {
  const { site } = surveyAreas(settings, loadPolicyData(), await crontabFor(settings));
  return noticingFullDisk(siteGit(site, helper));
}

function checkRequest(request: CheckoutRequest): Checked {
  const usage = 'checkout() takes { repo: "path", ref: "main" } for a new checkout, or { id } for one that exists.';
  if (typeof request !== "object" || request === null) throw new CageError("CONFIG_INVALID", usage);
  const checked = request as Checked;
  checkOptions(checked, { repo: null, ref: null, id: null, temporary: FLAG });
  const { id, repo, ref, temporary } = checked;
  for (const [name, value] of Object.entries<unknown>({ id, repo, ref })) {
    const isText = typeof value === "string" && value !== "" && value.length <= LONGEST && !value.includes("\0");
    if (isText || value === undefined) continue;
    throw new CageError("CONFIG_INVALID", `${name} must be a string of 1 to ${LONGEST} characters without NUL bytes.`);
  }
  const isNew = id === undefined;
  if (isNew === (repo === undefined) || (!isNew && (ref ?? temporary) !== undefined))
    throw new CageError("CONFIG_INVALID", usage);
  return checked;
}

function handleFor(stored: StoredCheckout, runner: GitRunner, release?: EndLease): Checkout {
  // One handle's calls take turns, where they would otherwise refuse each other.
  const turns = new Gate(1);
  const inTurn = <Result>(work: () => Promise<Result>): Promise<Result> =>
    turns.during(() => withCageErrors(stored.directory, work));
  return {
    id: stored.id,
    path: stored.work,
    baseCommit: stored.baseCommit(),
    diff: () => inTurn(() => diffCheckout(stored, runner)),
    mark: () => inTurn(() => markCheckout(stored, runner)),
    reset: () => inTurn(() => resetCheckout(stored, runner)),
    keep: () => inTurn(async () => disown(stored.directory)).then(release),
    dispose: () => inTurn(() => stored.dispose()).then(release),
  };
}
