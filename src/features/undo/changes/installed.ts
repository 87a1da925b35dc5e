// The snapshots leave protected files out. What vetted writes did to them is the run's change all the same.
import { isWithin } from "../../../core/base/names.js";
import { nameOf } from "../../../core/base/paths.js";
import type { Entry } from "../store/entry.js";
import type { Objects } from "../store/objects.js";
import type { RunRecord } from "../store/records.js";
import { digestOf, isSame, readVersion, type Version } from "../../../guard/files/versions.js";
import { readInstalled, type Installed } from "../../../guard/stored/journal.js";
import type { Change } from "../store/entry.js";

/** The protected files that are still as they were installed for a run, and differ from what they were before it. */
export function stillInstalled(stateDir: string, id: string): (Installed & { now: Version | undefined })[] {
  return readInstalled(stateDir, id).flatMap((installed) => {
    try {
      const now = readVersion(installed.path);
      return digestOf(now) === installed.after && !isSame(now, installed.before) ? { ...installed, now } : [];
    } catch {
      // It has been replaced by something that no run installs.
      return [];
    }
  });
}

/** Stores both sides of each. Call with the store's lock held. */
export function saveInstalled(stateDir: string, objects: Objects, { id, gitRoots }: RunRecord): Change[] {
  return stillInstalled(stateDir, id).map(({ path, before, now }) => {
    const gitDirectory = gitRoots.find((root) => isWithin(path, root)) ?? /^.*?\/\.git(?=\/)/s.exec(path)?.[0];
    // No patch shows git's config, so it needs no copy.
    const contentOf = (version: Version): string => (gitDirectory ? digestOf(version) : objects.put(version.content));
    const [old, fresh] = [before, now].map((version) => version && entryOf(path, version, contentOf(version)));
    return { path, before: old, after: fresh, gitDirectory };
  });
}

export function withInstalled(changes: Change[], installed: Change[] = []): Change[] {
  const known = new Set(changes.map(({ path }) => path));
  const more = installed.filter(({ path }) => !known.has(path)).sort((one, other) => (one.path < other.path ? -1 : 1));
  return [...changes, ...more];
}

function entryOf(path: string, version: Version, content: string): Entry {
  return {
    name: nameOf(path),
    type: "file",
    mode: version.executable ? 0o755 : 0o644,
    owner: [0, 0],
    content,
    size: version.content.length,
    inode: "",
    bornMs: 0,
    modifiedNs: "",
    stamp: "",
  };
}
