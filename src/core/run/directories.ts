import { accessSync, constants, lstatSync, mkdirSync } from "node:fs";
import { CageError } from "../contract/errors.js";
import { messageOf } from "../base/errors.js";
import { fsPath } from "../base/names.js";
import type { LaunchRule } from "../helper/plan-message.js";
import type { Session } from "../helper/session.js";
import { parentOf } from "../base/paths.js";
import type { Places } from "../policy/places.js";
import type { Site } from "../policy/site.js";
import { isToBeMade } from "../policy/workspace-faults.js";
import { isPrivateDirectory } from "../state/directories.js";

/** Makes the state directories, and has the helper make and lock this run's own. */
export async function claimDirectories(session: Session, stateDir: string, places: Places): Promise<void> {
  const { root, home } = places.directories;
  makePrivate(stateDir);
  makePrivate(parentOf(root));
  // A kept HOME is the run's own, whatever state it left it in.
  if (parentOf(home) !== root && !lstatSync(fsPath(home), { throwIfNoEntry: false })) makePrivate(home);
  await claim(session, places.claims);
}

/** Each claim first sweeps what crashed runs left beside it. */
export async function claim(session: Session, claims: Places["claims"]): Promise<void> {
  await Promise.all(claims.map(({ path, names }) => session.claim(path, names)));
}

/** Makes the missing workspaces that have a fixed name in /tmp. True if there was one, and the disk needs a new look. */
export function makeFixedNames({ workspaces, disk }: Site): boolean {
  const missing = workspaces.filter((path) => isToBeMade(disk, path));
  for (const path of missing) {
    try {
      // With `recursive`, it is no failure that another run has just made it.
      mkdirSync(fsPath(path), { recursive: true, mode: 0o700 });
    } catch (cause) {
      const message = `addDirs entry ${path} cannot be made (${messageOf(cause)}). Create it, or remove the entry.`;
      throw new CageError("WORKSPACE_INVALID", message, { cause });
    }
  }
  return missing.length > 0;
}

/** False if /tmp cannot be written, or another user has taken the name. The run then does without. */
export function makeTmpRoot(path: string): boolean {
  try {
    makePrivate(path);
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Opens the run's private directory to the broker alone. */
export function privateRule({ privateDirectory: path }: Places, rights: number): LaunchRule {
  const { dev, ino } = lstatSync(fsPath(path), { bigint: true });
  return { path, kind: "broker", rights, identity: `${dev}:${ino}` };
}

function makePrivate(path: string): void {
  let stats = lstatSync(fsPath(path), { throwIfNoEntry: false });
  if (!stats) mkdirSync(fsPath(path), { recursive: true, mode: 0o700 });
  stats ??= lstatSync(fsPath(path));
  if (isPrivateDirectory(stats)) return;
  const remedy = "Set stateDir and workspaceRoot to directories of your own that others cannot write.";
  throw new CageError("STATE_UNAVAILABLE", `${path} is no private directory of this user. ${remedy}`);
}
