// A record names its trees by path, and has each one's inode and birth time. So it can follow a tree that was moved.
import { rmSync } from "node:fs";
import { withMovedPaths, type Move } from "../../core/base/moved-paths.js";
import { isWithin } from "../../core/base/names.js";
import { parentOf } from "../../core/base/paths.js";
import type { RunChoice } from "../../core/contract/changes.js";
import { identityAt, isSameDirectory, isSameIdentity, searchFor } from "../../core/fs/directory-identity.js";
import { realPathIfAny } from "../../core/fs/read.js";
import { lastPathOf } from "../../core/state/projects.js";
import { moveInstalled } from "../../guard/stored/journal.js";
import { withSnapshotter, type Snapshotter, type SnapshotterOptions } from "./snapshot/snapshotter.js";
import { identityOf, type Entry } from "./store/entry.js";
import { everyRecord } from "./store/find.js";
import { readRecord, writeRecord, writesPath } from "./store/records.js";

/** A person is waiting, and a tree that was deleted is looked for each time. */
const MOST_SEARCHED = 3000;

/** Brings the records that `diff` or `undo` could choose up to date with where their trees are now. */
export async function followMoves(
  stateDir: string,
  { id, cwd = ".", onWait }: RunChoice & Pick<SnapshotterOptions, "onWait">,
): Promise<void> {
  const here = realPathIfAny(cwd) ?? "/";
  const around = directoriesAround(here).map((path) => ({ path, identity: identityAt(path) }));
  const placeAround = (top: Entry): string | undefined =>
    around.find(({ identity }) => isSameIdentity(top, identity))?.path;
  const places = new Map<string, string | undefined>();
  for (const { store, record } of everyRecord(stateDir)) {
    const isHere = record.before.some((top) => isWithin(here, top.name) || placeAround(top) !== undefined);
    if (!isHere && !(id && record.id.startsWith(id))) continue;
    const moves: Move[] = [];
    for (const top of record.before.filter(hasLeft)) {
      const key = identityOf(top);
      if (!places.has(key)) places.set(key, placeAround(top) ?? (await placeElsewhere(stateDir, top)));
      const to = places.get(key);
      if (to !== undefined) moves.push({ from: top.name, to });
    }
    if (moves.length > 0) await withSnapshotter(store, { onWait }, (tools) => moveRecord(tools, record.id, moves));
  }
}

function directoriesAround(path: string): string[] {
  return path === "/" ? [] : [path, ...directoriesAround(parentOf(path))];
}

function hasLeft(top: Entry): boolean {
  // Without a birth time, nothing can show where it went.
  if (top.bornMs === 0) return false;
  const there = identityAt(top.name);
  return !there || !isSameDirectory(top, there, top.name) || realPathIfAny(top.name) !== top.name;
}

async function placeElsewhere(stateDir: string, top: Entry): Promise<string | undefined> {
  const known = [top.name, lastPathOf(stateDir, top)].map((path) => path && realPathIfAny(path));
  return known.find((path) => path && isSameIdentity(top, identityAt(path))) ?? searchFor(top, top.name, MOST_SEARCHED);
}

/** The record is written last, so that all of it is done again if this is cut short. */
async function moveRecord({ store, session }: Snapshotter, id: string, moves: Move[]): Promise<void> {
  const { objects } = store;
  let record = readRecord(store, id);
  for (const move of moves) {
    // Another command may have done it while this one waited for the lock.
    if (!record?.before.some(({ name }) => name === move.from)) continue;
    record = withMovedPaths(record, move);
    if (record.findings) {
      const findings: unknown = JSON.parse(objects.read(record.findings).toString());
      record.findings = objects.put(Buffer.from(JSON.stringify(withMovedPaths(findings, move))));
    }
    moveInstalled(store.stateDir, id, move);
  }
  if (!record) return;
  // Only a run that was never seen to end still has this. Under its old paths, it would show that the run wrote nothing.
  rmSync(writesPath(store, id), { force: true });
  await objects.flush(session);
  writeRecord(store, record);
}
