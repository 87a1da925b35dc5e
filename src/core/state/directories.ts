// Directories in stateDir. Whatever else lies where one belongs is damage, and is set aside.
import { lstatSync, mkdirSync, statSync, type Stats } from "node:fs";
import { errnoOf, ignoring } from "../base/errors.js";
import { namesIn } from "../fs/read.js";
import { setAside } from "./damaged.js";
import { statePath, type Kind } from "./kind.js";

/** The names of a kind's entries, sorted. */
export function keysOf(stateDir: string, kind: Pick<Kind, "path" | "key">): string[] {
  return namesInState(stateDir, statePath(stateDir, kind)).filter((name) => kind.key?.test(name));
}

/** The names in a directory beneath `stateDir`, sorted. One that is missing has none. */
export function namesInState(stateDir: string, directory: string): string[] {
  try {
    return namesIn(directory).sort();
  } catch (error) {
    if (!isWayBlocked(error) || !clearWay(stateDir, directory)) throw error;
    return [];
  }
}

/** Makes a private directory beneath `stateDir`, and those above it. Returns its path. */
export function makeStateDirectory(stateDir: string, directory: string): string {
  const make = (): unknown => mkdirSync(directory, { recursive: true, mode: 0o700 });
  try {
    make();
  } catch (error) {
    if (!clearWay(stateDir, directory)) throw error;
    make();
  }
  return directory;
}

export function isPrivateDirectory(stats: Stats): boolean {
  return stats.isDirectory() && stats.uid === process.geteuid?.() && !(stats.mode & 0o002);
}

export function isWayBlocked(error: unknown): boolean {
  return errnoOf(error) === "ENOTDIR" || errnoOf(error) === "ELOOP";
}

/** Sets aside the first thing on the way to `directory` that is no directory. False if there is none. */
export function clearWay(stateDir: string, directory: string): boolean {
  if (!directory.startsWith(`${stateDir}/`)) return false;
  let path = stateDir;
  for (const name of directory.slice(stateDir.length + 1).split("/")) {
    path = `${path}/${name}`;
    if (!lstatSync(path, { throwIfNoEntry: false })) return false;
    // The user may have put a link here, to keep a large directory on another disk.
    const stats = ignoring(["ELOOP"], () => statSync(path, { throwIfNoEntry: false }) ?? "leads nowhere");
    // That disk may just not be mounted, and then the link must stay.
    if (stats === "leads nowhere") return false;
    if (stats?.isDirectory()) continue;
    setAside(stateDir, path, "it is no directory");
    return true;
  }
  return false;
}
