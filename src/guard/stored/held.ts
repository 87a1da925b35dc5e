// Changes that wait for `runcage accept`.
import { Records } from "../../core/state/records.js";
import type { Version } from "../files/versions.js";
import { HELD, keyOf, type HeldRecord } from "./kinds.js";

export function writeHeld(stateDir: string, record: HeldRecord): void {
  new Records(stateDir, HELD).write(nameFor(record.path), record);
}

/** Those of every workspace, in the order of their paths. */
export function readHeld(stateDir: string): HeldRecord[] {
  return new Records(stateDir, HELD).all().sort((one, other) => (one.path < other.path ? -1 : 1));
}

export function heldAt(stateDir: string, path: string): HeldRecord | undefined {
  return new Records(stateDir, HELD).read(nameFor(path));
}

export function dropHeld(stateDir: string, path: string): void {
  new Records(stateDir, HELD).remove(nameFor(path));
}

export function isByGit({ byGit, tracked }: HeldRecord): boolean {
  return byGit === true || tracked !== undefined;
}

export function heldVersion({ content, executable }: HeldRecord): Version | undefined {
  return content === null ? undefined : { content: Buffer.from(content, "base64"), executable };
}

function nameFor(path: string): string {
  return `${keyOf(path)}.json`;
}
