// Changes that wait for `runcage accept`, in stateDir/held. A path has one at most: a newer one takes its place.
import { createHash, randomBytes } from "node:crypto";
import { renameSync, rmSync } from "node:fs";
import type { ChoosableRun } from "../../../core/base/choose-run.js";
import { encodeName } from "../../../core/base/names.js";
import { readState, writeState } from "../../../core/state/state-files.js";
import { namesIn } from "../../../features/undo/store/store.js";
import type { Version } from "../files.js";

export interface HeldRecord extends ChoosableRun {
  path: string;
  /** The digest of what the path had when the change was made. */
  base: string;
  /** In base64; null for a removal. */
  content: string | null;
  executable: boolean;
  /** If git made the change: the index in which the file may be marked, and its name there. */
  tracked?: { index: string; name: string } | undefined;
}

const RECORD_NAME = /^[0-9a-f]{64}\.json$/;

export function writeHeld(stateDir: string, record: HeldRecord): void {
  const file = fileFor(stateDir, record.path);
  const draft = `${file}.${randomBytes(8).toString("hex")}`;
  writeState(draft, JSON.stringify(record), true);
  renameSync(draft, file);
}

export function readHeld(stateDir: string): HeldRecord[] {
  const names = namesIn(`${stateDir}/held`).filter((name) => RECORD_NAME.test(name));
  const texts = names.flatMap((name) => readState(`${stateDir}/held/${name}`) ?? []);
  return texts.map((text) => JSON.parse(text) as HeldRecord).sort((one, other) => (one.path < other.path ? -1 : 1));
}

export function heldAt(stateDir: string, path: string): HeldRecord | undefined {
  const text = readState(fileFor(stateDir, path));
  return text === undefined ? undefined : (JSON.parse(text) as HeldRecord);
}

export function dropHeld(stateDir: string, path: string): void {
  rmSync(fileFor(stateDir, path), { force: true });
}

export function versionOf({ content, executable }: HeldRecord): Version | undefined {
  return content === null ? undefined : { content: Buffer.from(content, "base64"), executable };
}

function fileFor(stateDir: string, path: string): string {
  return `${stateDir}/held/${createHash("sha256").update(encodeName(path)).digest("hex")}.json`;
}
