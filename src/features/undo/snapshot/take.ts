import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { sha256 } from "../../../core/base/digest.js";
import { CageError } from "../../../core/contract/errors.js";
import { decodeName } from "../../../core/base/names.js";
import { isBelow } from "../../../core/base/paths.js";
import { messageOf } from "../../../core/base/errors.js";
import type { Stamped } from "../../../core/helper/stamps.js";
import { loadLifter } from "../../../core/policy/not-secret.js";
import { SNAPSHOT_LIMITS } from "../store/limits.js";
import type { Snapshot } from "../store/entry.js";
import type { Exclusions, RunRecord } from "../store/records.js";
import { seedOf, type Store } from "../store/store.js";
import { pacer } from "../../../core/base/pace.js";
import { Pinned } from "../../../core/fs/pinned.js";
import { hasReliableTimes } from "./mapped.js";
import { scanDirectory, type Scan } from "./scan.js";
import { NewSecrets } from "./secrets.js";
import type { Snapshotter } from "./snapshotter.js";

/** What is to be saved. */
export interface Subject extends Pick<RunRecord, "gitRoots" | "exclusions" | "newSinceMs"> {
  roots: string[];
}

/** The helper's quick look at the trees, which precedes each snapshot. */
export interface Look extends Stamped {
  sinceMs: number;
  /** The subject's exclusions, and what is mounted in its trees now. */
  exclusions: Exclusions;
}

const PROGRESS_EVERY_MS = 500;

export function subjectOf({ before, gitRoots, exclusions, newSinceMs }: RunRecord): Subject {
  return { roots: before.map(({ name }) => name), gitRoots, exclusions, newSinceMs };
}

export async function lookAt(tools: Snapshotter, { roots, exclusions }: Subject): Promise<Look> {
  const { entries: mostEntries, fileBytes: largestFile } = SNAPSHOT_LIMITS;
  const paths = { ...Object.fromEntries(mountsIn(roots).map((path) => [path, "mount"] as const)), ...exclusions.paths };
  // What was saved under other rules for secrets must not pass for unchanged.
  const rules = [seedOf(tools.store), tools.data.names, exclusions.notSecret, exclusions.lifted, largestFile];
  const seed = createHash("sha256").update(JSON.stringify(rules)).digest().readBigUInt64LE();
  const sinceMs = Date.now();
  const avoid = Object.keys(paths);
  const all = await Promise.all(
    roots.map((root) => tools.session.stamp({ root, seed, mostEntries, largestFile, avoid })),
  );
  return {
    sinceMs,
    exclusions: { ...exclusions, paths },
    stamps: new Map(all.flatMap(({ stamps }) => [...stamps])),
    checkouts: all.flatMap(({ checkouts }) => checkouts),
    entries: all.reduce((sum, { entries }) => sum + entries, 0),
    bytes: all.reduce((sum, { bytes }) => sum + bytes, 0),
  };
}

/** Stores the trees as they are now. It reads only what has changed since `earlier`. */
export async function takeSnapshot(
  tools: Snapshotter,
  subject: Subject,
  { earlier, look, unlocks = true }: { earlier: Snapshot; look?: Look; unlocks?: boolean },
): Promise<Snapshot> {
  const { store, session, data } = tools;
  const { stamps, sinceMs, exclusions, entries } = look ?? (await lookAt(tools, subject));
  const lifts = await loadLifter({ settings: exclusions });
  const used = { entries: 0, bytes: 0 };
  const scan: Scan = {
    objects: store.objects,
    exclusions,
    secrets: new NewSecrets({ ...subject, session, data, lifts, store }),
    stamps,
    sinceMs,
    draftName: draftNameOf(store),
    unlocks,
    used,
    pause: pacer(tools.signal),
  };
  let isSlow = false;
  const report = (done: boolean): void => {
    isSlow = true;
    tools.onProgress?.({ files: used.entries, totalFiles: Math.max(used.entries, entries), done });
  };
  const timer = setInterval(report, PROGRESS_EVERY_MS, false);
  const snapshot: Snapshot = [];
  try {
    for (const path of subject.roots) {
      const zone = subject.gitRoots.includes(path) ? "git" : "plain";
      const root = pinRoot(path);
      // probe snapshot-rereads-tmpfs: true
      const isReliable = hasReliableTimes(root);
      const top = isReliable ? earlier.find(({ name }) => name === path) : undefined;
      snapshot.push(await scanDirectory(scan, root, path, { path, flags: 0, depth: 0, zone, earlier: top }));
    }
    // probe snapshot-is-flushed: remove
    await store.objects.flush(session);
  } finally {
    clearInterval(timer);
    if (isSlow) report(true);
  }
  return snapshot;
}

/** The name under which `undo` writes a file before it is whole. Snapshots skip it, so no run must be able to guess it. */
export function draftNameOf(store: Store): string {
  return `.runcage-undo-${sha256(seedOf(store)).slice(0, 16)}`;
}

export function pinRoot(path: string): Pinned {
  try {
    return Pinned.directory(path);
  } catch (cause) {
    const message = `${path} is gone, or is now reached through a link (${messageOf(cause)}). Make it a directory again.`;
    throw new CageError("WORKSPACE_INVALID", message, { cause });
  }
}

function mountsIn(roots: string[]): string[] {
  const unescape = (_: string, octal: string): string => String.fromCharCode(parseInt(octal, 8));
  return decodeName(readFileSync("/proc/self/mountinfo"))
    .split("\n")
    .map((line) => (line.split(" ")[4] ?? "").replace(/\\([0-7]{3})/g, unescape))
    .filter((path) => roots.some((root) => isBelow(path, root)));
}
