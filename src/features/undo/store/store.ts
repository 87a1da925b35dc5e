// Each workspace has a store of its own, in stateDir/snapshots/vFORMAT/NAME: `objects/`, `runs/ID.json` and `seed`.
// The format is part of the path, so that two versions of runcage never read or prune each other's.
import { createHash, randomBytes } from "node:crypto";
import { mkdirSync, readdirSync } from "node:fs";
import { constants } from "node:os";
import { encodeName } from "../../../core/base/names.js";
import { nameOf, parentOf } from "../../../core/base/paths.js";
import { errnoOf, readState, writeState } from "../../../core/state/state-files.js";
import type { Session } from "../../../core/helper/session.js";
import { Objects } from "./objects.js";

const FORMAT = 1;
const STORE_NAME = /^[0-9a-f]{32}$/;

export interface Store {
  directory: string;
  objects: Objects;
}

export function storeOf(stateDir: string, workspace: string): Store {
  const name = createHash("sha256").update(encodeName(workspace)).digest("hex").slice(0, 32);
  return storeAt(`${storesDirectory(stateDir)}/${name}`);
}

export function allStores(stateDir: string): Store[] {
  const parent = storesDirectory(stateDir);
  const names = namesIn(parent).filter((name) => STORE_NAME.test(name));
  return names.map((name) => storeAt(`${parent}/${name}`));
}

/** Whoever adds to a store or removes from it holds its lock. The wait has no limit: a first snapshot may take minutes. */
export async function withStore<Result>(store: Store, session: Session, work: () => Promise<Result>): Promise<Result> {
  // Beside the store, so that the lock outlasts its removal.
  const lock = `${parentOf(store.directory)}/locks/${nameOf(store.directory)}`;
  mkdirSync(parentOf(lock), { recursive: true, mode: 0o700 });
  let entered = false;
  for (;;) {
    try {
      return await session.lock(lock, () => {
        entered = true;
        mkdirSync(store.objects.directory, { recursive: true, mode: 0o700 });
        return work();
      });
    } catch (error) {
      if (entered || (error as { errno?: number }).errno !== constants.errno.ETIMEDOUT) throw error;
    }
  }
}

/** A random text that no run can read. Call with the lock held. */
export function seedOf(store: Store): string {
  const path = `${store.directory}/seed`;
  const known = readState(path);
  if (known) return known;
  const seed = randomBytes(16).toString("hex");
  writeState(path, seed);
  return seed;
}

/** The names in a directory of `stateDir`, or none if it is missing. */
export function namesIn(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return [];
    throw error;
  }
}

function storesDirectory(stateDir: string): string {
  return `${stateDir}/snapshots/v${FORMAT}`;
}

function storeAt(directory: string): Store {
  return { directory, objects: new Objects(`${directory}/objects`) };
}
