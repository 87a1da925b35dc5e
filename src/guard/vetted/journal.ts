// Snapshots leave protected files out, so that an undo never takes back the user's own edit of one. What the supervisor
// installs for a run is written down here instead, in stateDir/installed/ID.
import { createHash } from "node:crypto";
import { renameSync, rmSync, statSync } from "node:fs";
import { encodeName } from "../../core/base/names.js";
import { readState, writeState } from "../../core/state/state-files.js";
import { BUDGET, DAY_MS } from "../../features/undo/store/budget.js";
import { namesIn } from "../../features/undo/store/store.js";
import { digestOf, type Version } from "./files.js";
import type { VettedRun } from "./run.js";

export interface Installed {
  path: string;
  /** What the path had before the first change. */
  before: Version | undefined;
  /** The digest of what it had after the last. */
  after: string;
}

interface Stored {
  path: string;
  before?: { content: string; executable: boolean } | undefined;
  after: string;
}

/** Call when the change has been made. */
export function noteInstalled(
  { id, baseline }: VettedRun,
  path: string,
  before: Version | undefined,
  after: Version | undefined,
): void {
  const { stateDir, settings } = baseline.site;
  if (settings.undo !== "off") writeInstalled(stateDir, id, { path, before, after: digestOf(after) });
}

export function writeInstalled(stateDir: string, id: string, { path, before, after }: Installed): void {
  const directory = `${stateDir}/installed/${id}`;
  if (namesIn(directory).length === 0) removeOld(`${stateDir}/installed`);
  const file = `${directory}/${createHash("sha256").update(encodeName(path)).digest("hex")}.json`;
  const first = readStored(file) ?? {
    path,
    before: before && { ...before, content: before.content.toString("base64") },
  };
  writeState(`${file}.new`, JSON.stringify({ ...first, after }));
  renameSync(`${file}.new`, file);
}

export function readInstalled(stateDir: string, id: string): Installed[] {
  const directory = `${stateDir}/installed/${id}`;
  const names = namesIn(directory).filter((name) => name.endsWith(".json"));
  return names
    .flatMap((name) => readStored(`${directory}/${name}`) ?? [])
    .map(({ before, ...rest }) => ({
      ...rest,
      before: before && { ...before, content: Buffer.from(before.content, "base64") },
    }));
}

function readStored(file: string): Stored | undefined {
  const text = readState(file);
  return text ? (JSON.parse(text) as Stored) : undefined;
}

function removeOld(parent: string): void {
  for (const name of namesIn(parent)) {
    const age = Date.now() - (statSync(`${parent}/${name}`, { throwIfNoEntry: false })?.mtimeMs ?? Infinity);
    if (age > BUDGET.days * DAY_MS) rmSync(`${parent}/${name}`, { recursive: true, force: true });
  }
}
