// Each workspace has a store of its own, in stateDir/snapshots/v1/KEY: `objects/`, `runs/ID.json` and `seed`.
import { randomBytes } from "node:crypto";
import { sha256 } from "../../../core/base/digest.js";
import { decodeName, encodeName } from "../../../core/base/names.js";
import type { Session } from "../../../core/helper/session.js";
import { keysOf, makeStateDirectory } from "../../../core/state/directories.js";
import { leaveAlone } from "../../../core/state/gc.js";
import { statePath, type Kind, type RecordKind } from "../../../core/state/kind.js";
import { withLeaseAndHelper, type LeaseOptions } from "../../../core/state/lease.js";
import { Records } from "../../../core/state/records.js";
import { text } from "../../../core/state/schema.js";
import { BUDGET } from "./limits.js";
import { Objects } from "./objects.js";

export interface Store {
  stateDir: string;
  key: string;
  directory: string;
  objects: Objects;
}

/** The format's version is part of the path, so that no release reads or prunes a format that it does not know. */
export const STORES: Kind = {
  name: "snapshot",
  path: "snapshots/v1",
  key: /^[0-9a-f]{32}$/,
  lifetime: `${BUDGET.days} days, for a workspace's newest ${BUDGET.runs} runs`,
  // Pruning a store takes its lock, so ../gc.ts supplies the sweeper.
  sweep: leaveAlone,
};

const SEEDS: RecordKind<string> = { ...STORES, schema: text(/^[0-9a-f]{32}$/) };
const IGNORE_RULES: RecordKind<string> = { ...STORES, schema: { parse: decodeName, print: encodeName } };

export function storeOf(stateDir: string, workspace: string): Store {
  return storeAt(stateDir, sha256(encodeName(workspace)).slice(0, 32));
}

export function allStores(stateDir: string): Store[] {
  return keysOf(stateDir, STORES).map((key) => storeAt(stateDir, key));
}

/** Whoever adds to a store or removes from it holds its lock. The wait has no limit: a first snapshot may take minutes. */
export function withStoreLock<Result>(
  store: Store,
  options: Pick<LeaseOptions, "helper" | "signal" | "onLongWait">,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  // The lock lies beside the store, so that it outlasts the store's removal.
  const locks = makeStateDirectory(store.stateDir, statePath(store.stateDir, STORES, "locks"));
  return withLeaseAndHelper(`${locks}/${store.key}`, { ...options, waitMs: Infinity }, (session) => {
    makeStateDirectory(store.stateDir, store.objects.directory);
    return work(session);
  });
}

/** A random text that no run can read. Call with the lock held. */
export function seedOf({ stateDir, key }: Store): string {
  const seeds = new Records(stateDir, SEEDS);
  const known = seeds.read(`${key}/seed`);
  if (known) return known;
  const seed = randomBytes(16).toString("hex");
  seeds.write(`${key}/seed`, seed);
  return seed;
}

/** Puts the user's ignore rules where a caged git can read them, and gives that path. Call with the lock held. */
export function writeIgnoreRules({ stateDir, key }: Store, rules: string): string {
  const files = new Records(stateDir, IGNORE_RULES);
  files.write(`${key}/ignore`, `${rules}\n`);
  return files.path(`${key}/ignore`);
}

function storeAt(stateDir: string, key: string): Store {
  const directory = statePath(stateDir, STORES, key);
  return { stateDir, key, directory, objects: new Objects(stateDir, `${directory}/objects`) };
}
