// Besides the user's history, whatever once stood under a protected name is the user's: no run could have put it there.
import { existsSync, statSync } from "node:fs";
import { Records } from "../../core/state/records.js";
import { digestOf, type Version } from "../files/versions.js";
import { keyOf, REPLACED } from "./kinds.js";

/** A copy without it is from the time when accepting a change could leave a mark in git's index. */
const ENDING = ".copy";

/** Saves a version that is about to be replaced, and gives the copy's path. */
export function keepVersion(stateDir: string, path: string, version: Version): string {
  const copies = new Records(stateDir, REPLACED);
  const name = keyFor(path, version) + ENDING;
  copies.write(name, version.content);
  return copies.path(name);
}

export function wasKept(stateDir: string, path: string, version: Version | undefined): boolean {
  const file = version && new Records(stateDir, REPLACED).path(keyFor(path, version));
  return file !== undefined && (existsSync(file + ENDING) || existsSync(file));
}

/** The versions that were kept for `path` since that time. */
export function keptCopies(stateDir: string, path: string, sinceMs: number): Version[] {
  return copiesWith(ENDING, stateDir, path, sinceMs);
}

/** The same among those without the ending. */
export function olderCopies(stateDir: string, path: string, sinceMs: number): Version[] {
  return copiesWith("", stateDir, path, sinceMs);
}

export function hasOlderCopies(stateDir: string): boolean {
  try {
    return new Records(stateDir, REPLACED).keys().some((name) => !name.endsWith(ENDING));
  } catch {
    // Those that cannot be listed are of no use either.
    return false;
  }
}

function copiesWith(ending: string, stateDir: string, path: string, sinceMs: number): Version[] {
  const copies = new Records(stateDir, REPLACED);
  return copies.keys().flatMap((name) => {
    const keptAtMs = statSync(copies.path(name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const content = keptAtMs >= sinceMs ? copies.read(name) : undefined;
    if (!content) return [];
    const versions = [false, true].map((executable) => ({ content, executable }));
    return versions.filter((version) => keyFor(path, version) + ending === name);
  });
}

function keyFor(path: string, version: Version): string {
  return keyOf(path, digestOf(version));
}
