import { lstatSync, readdirSync } from "node:fs";
import { allConversations } from "../agents/conversation/sweep.js";
import { errnoOf } from "../core/base/errors.js";
import { fsPath } from "../core/base/names.js";
import { pacer } from "../core/base/pace.js";
import { nameOf } from "../core/base/paths.js";
import type { StoredItem } from "../core/contract/jobs.js";
import { entriesOf } from "../core/state/gc.js";
import { isHomeOf } from "../core/state/homes.js";
import { statePath } from "../core/state/kind.js";
import { HOMES } from "../core/state/kinds.js";
import { allProjects, PROJECTS } from "../core/state/projects.js";
import { allCheckouts, UNFINISHED } from "../features/checkouts/sweep.js";
import { readRecords } from "../features/undo/store/records.js";
import { allStores } from "../features/undo/store/store.js";

type Size = Pick<StoredItem, "bytes" | "bytesComplete">;

interface Entry extends Omit<StoredItem, keyof Size | "usedAt"> {
  /** All that belongs to it, if that is more than `path`. */
  tree?: string;
  /** A path whose time of modification is that of its last use, if not `path`. */
  stamp?: string | undefined;
}

const BLOCK_BYTES = 512;
const SLASH = Buffer.from("/");

/** What `runcage ls` prints. Listing is no use, so it keeps nothing from `gc`. */
export async function listStored(stateDir: string): Promise<StoredItem[]> {
  const entries = [checkouts, conversations, unfinished, snapshots, homes].flatMap((list) => list(stateDir));
  const items: StoredItem[] = [];
  for (const { tree, stamp, ...entry } of entries) {
    const root = tree ?? entry.path;
    const used = [stamp ?? root, root].map((path) => lstatSync(fsPath(path), { throwIfNoEntry: false })).find(Boolean);
    if (used) items.push({ ...entry, ...(await sizeOf(root)), usedAt: used.mtime.toISOString() });
  }
  return items;
}

/** For those who cannot wait for the sizes. */
export function storedIds(stateDir: string, kind: "checkout" | "conversation"): string[] {
  return (kind === "checkout" ? allCheckouts : allConversations)(stateDir).map(({ id }) => id);
}

function checkouts(stateDir: string): Entry[] {
  return allCheckouts(stateDir).map((stored) => {
    return { kind: "checkout", id: stored.id, path: stored.work, tree: stored.directory, stamp: stored.lastUse() };
  });
}

function conversations(stateDir: string): Entry[] {
  return allConversations(stateDir).map((stored) => {
    const { id, directory } = stored;
    const { agent, label, checkout } = stored.peekTerms() ?? {};
    return { kind: "conversation", id, path: directory, stamp: `${directory}/terms.json`, agent, label, checkout };
  });
}

function unfinished(stateDir: string): Entry[] {
  const paths = entriesOf({ stateDir }, UNFINISHED);
  return paths.map((path) => ({ kind: "unfinished", id: nameOf(path).replace(".patch", ""), path }));
}

function snapshots(stateDir: string): Entry[] {
  return allStores(stateDir).map((store) => {
    const records = readRecords(store);
    const { key: id, directory: path } = store;
    const runs = records.map((record) => record.id);
    return { kind: "snapshots", id, path, stamp: `${path}/runs`, workspace: records[0]?.workspace, runs };
  });
}

function homes(stateDir: string): Entry[] {
  const projects = allProjects(stateDir);
  return entriesOf({ stateDir }, HOMES).map((path) => {
    const id = nameOf(path);
    const project = projects.find(({ name }) => isHomeOf(id, name));
    const stamp = project && statePath(stateDir, PROJECTS, project.key);
    return { kind: "home", id, path, stamp, workspace: project?.path };
  });
}

/** It follows no link, and counts a file with several names once. */
async function sizeOf(root: string): Promise<Size> {
  const size = { bytes: 0, bytesComplete: true };
  const counted = new Set<number>();
  const pause = pacer();
  const pending: Buffer[] = [Buffer.from(fsPath(root))];
  for (let path = pending.pop(); path; path = pending.pop()) {
    try {
      const stats = lstatSync(path);
      if (counted.has(stats.ino)) continue;
      if (stats.nlink > 1) counted.add(stats.ino);
      size.bytes += stats.blocks * BLOCK_BYTES;
      const names = stats.isDirectory() ? readdirSync(path, "buffer") : [];
      for (const name of names) pending.push(Buffer.concat([path, SLASH, name]));
    } catch (error) {
      if (errnoOf(error) !== "ENOENT") size.bytesComplete = false;
    }
    await pause();
  }
  return size;
}
