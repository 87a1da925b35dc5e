// Besides the user's history, whatever once stood under a protected name is the user's: no run could have put it there.
import { existsSync, statSync } from "node:fs";
import { Records } from "../../core/state/records.js";
import { digestOf, type Version } from "../files/versions.js";
import { keyOf, REPLACED } from "./kinds.js";

/** Saves a version that is about to be replaced, and gives the copy's path. */
export function keepVersion(stateDir: string, path: string, version: Version): string {
  const copies = new Records(stateDir, REPLACED);
  copies.write(nameFor(path, version), version.content);
  return copies.path(nameFor(path, version));
}

export function wasKept(stateDir: string, path: string, version: Version | undefined): boolean {
  return version !== undefined && existsSync(new Records(stateDir, REPLACED).path(nameFor(path, version)));
}

export function hasCopies(stateDir: string): boolean {
  try {
    return new Records(stateDir, REPLACED).keys().length > 0;
  } catch {
    // Those that cannot be listed are of no use either.
    return false;
  }
}

/** The versions that were kept for `path` since that time. */
export function keptCopies(stateDir: string, path: string, sinceMs: number): Version[] {
  const copies = new Records(stateDir, REPLACED);
  return copies.keys().flatMap((name) => {
    const keptAtMs = statSync(copies.path(name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const content = keptAtMs >= sinceMs ? copies.read(name) : undefined;
    if (!content) return [];
    const versions = [false, true].map((executable) => ({ content, executable }));
    return versions.filter((version) => nameFor(path, version) === name);
  });
}

function nameFor(path: string, version: Version): string {
  return keyOf(path, digestOf(version));
}
