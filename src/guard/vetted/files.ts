// Every touch of a writable tree goes through a pinned directory, since the run can swap any name on the way.
import { createHash } from "node:crypto";
import { closeSync, fchmodSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { nameOf, parentOf } from "../../core/base/paths.js";
import { errnoOf } from "../../core/state/state-files.js";
import { Pinned } from "../../core/fs/pinned.js";

/** What git knows of a file. Where a version may be undefined, that stands for no file. */
export interface Version {
  content: Buffer;
  executable: boolean;
}

/** A change that is not made. The message is for the person: the cause, then what to do. */
export class Refused extends Error {}

export const MIB: number = 1 << 20;
export const FILE_LIMIT: number = 16 * MIB;

export function inDirectoryOf<Result>(path: string, work: (directory: Pinned, name: string) => Result): Result {
  const directory = Pinned.directory(parentOf(path));
  try {
    return work(directory, nameOf(path));
  } finally {
    directory.close();
  }
}

export function readVersion(path: string, limit: number = FILE_LIMIT): Version | undefined {
  let file: Pinned;
  try {
    file = inDirectoryOf(path, (directory, name) => directory.child(name));
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return undefined;
    throw error;
  }
  try {
    if (!file.stats.isFile()) throw new Refused("It is no regular file.");
    if (file.stats.size > limit) throw new Refused(`It is larger than ${limit / MIB} MiB.`);
    return { content: readFileSync(file.self), executable: (file.stats.mode & 0o100n) !== 0n };
  } finally {
    file.close();
  }
}

/**
 * Gives the name to a new file, or removes it. The file is written as `scratch` in the same directory, and so that name
 * must be protected too: a run that could open or replace it would choose the bytes. `isCurrent` is asked last of all.
 */
export function installVersion(
  path: string,
  version: Version | undefined,
  scratch: string,
  isCurrent: () => boolean,
): void {
  const check = (): void => {
    if (!isCurrent()) throw new Refused("It was changed outside the cage meanwhile. Try again.");
  };
  if (!version) check();
  inDirectoryOf(path, (directory, name) => {
    if (!version) return rmSync(directory.at(name), { force: true });
    const old = Number(directory.stat(name)?.mode ?? 0);
    const keepsMode = old !== 0 && version.executable === ((old & 0o100) !== 0);
    const fd = openSync(directory.at(scratch), "wx", version.executable ? 0o777 : 0o666);
    try {
      writeFileSync(fd, version.content);
      if (keepsMode) fchmodSync(fd, old & 0o777);
      check();
      renameSync(directory.at(scratch), directory.at(name));
    } catch (error) {
      rmSync(directory.at(scratch), { force: true });
      throw error;
    } finally {
      closeSync(fd);
    }
  });
}

export function makeDirectory(path: string): void {
  if (path === "/") return;
  makeDirectory(parentOf(path));
  inDirectoryOf(path, (directory, name) => directory.stat(name) ?? mkdirSync(directory.at(name)));
}

export function isSame(one: Version | undefined, other: Version | undefined): boolean {
  if (!one || !other) return one === other;
  return one.executable === other.executable && one.content.equals(other.content);
}

export function digestOf(version: Version | undefined): string {
  if (!version) return "absent";
  return createHash("sha256").update(`${version.executable}\0`).update(version.content).digest("hex");
}

/** The id under which git stores an object, in a repository whose ids have `idLength` digits. */
export function objectId(type: string, body: Buffer, idLength: number): string {
  const hash = createHash(idLength === 64 ? "sha256" : "sha1");
  return hash.update(`${type} ${body.length}\0`).update(body).digest("hex");
}
