// The versions of a protected file. Every touch of a writable tree goes through a pinned directory, since the run can
// swap any name on the way.
import { createHash, randomBytes } from "node:crypto";
import { fchmodSync, mkdirSync, rmdirSync, rmSync, type BigIntStats } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { errnoOf } from "../../core/base/errors.js";
import { nameOf, parentOf } from "../../core/base/paths.js";
import { inDirectoryOf } from "../../core/fs/pinned.js";
import { readRegular } from "../../core/fs/read.js";
import { replaceFile } from "../../core/fs/replace.js";

/** What git knows of a file. Where a version may be undefined, that stands for no file. */
export interface Version {
  content: Buffer;
  executable: boolean;
}

/** The file that is written first, and then takes the name. */
interface Draft {
  name: string;
  adjust?: ((fd: number) => void) | undefined;
}

/** A change that is not made. The message is for the person: the cause, then what to do. */
export class Refused extends Error {}

export const MIB: number = 1 << 20;
export const FILE_LIMIT: number = 16 * MIB;
/** Beside a protected file, the broker lets no run change what has such a name. */
const DRAFT_PREFIX = ".runcage-new-";
const LOCK_TRIES = 20;
const LOCK_WAIT_MS = 25;

export function readVersion(path: string, maxBytes: number = FILE_LIMIT): Version | undefined {
  const read = readRegular({ path, links: "refuse" }, { maxBytes });
  if (!read.problem) return { content: read.bytes, executable: (read.stats.mode & 0o100n) !== 0n };
  if (read.problem === "missing") return undefined;
  if (read.problem === "unreadable") throw read.cause;
  if (read.problem === "too-large") throw new Refused(`It is larger than ${maxBytes / MIB} MiB.`);
  throw new Refused("It is no regular file.");
}

/** Like `readVersion`, but also undefined where that throws. */
export function versionAt(path: string): Version | undefined {
  try {
    return readVersion(path);
  } catch {
    return undefined;
  }
}

/** Undefined if there is nothing at the path, or no way to it without a link. */
export function statsAt(path: string): BigIntStats | undefined {
  try {
    return inDirectoryOf(path, (directory, name) => directory.stat(name));
  } catch {
    return undefined;
  }
}

/** Replaces `expected` with `version` under a protected name. */
export function installProtected(path: string, version: Version | undefined, expected: Version | undefined): void {
  if (!isSame(version, expected))
    install(path, version, expected, { name: DRAFT_PREFIX + randomBytes(8).toString("hex") });
}

/** The same for one of git's own files, by git's protocol: a git outside either comes first and is seen, or finds the lock. */
export function installUnderLock(
  path: string,
  version: Version | undefined,
  expected: Version | undefined,
  adjust?: Draft["adjust"],
): void {
  install(path, version, expected, { name: `${nameOf(path)}.lock`, adjust });
}

/** Tries again for a moment while a git outside holds the lock that `work` needs. */
export async function waitingForLock(work: () => void): Promise<void> {
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    try {
      return work();
    } catch (error) {
      if (errnoOf(error) !== "EEXIST") throw error;
    }
    await sleep(LOCK_WAIT_MS);
  }
  throw new Refused("A git outside the cage has locked it. Try again.");
}

export function makeDirectory(path: string): void {
  if (path === "/") return;
  makeDirectory(parentOf(path));
  inDirectoryOf(path, (directory, name) => {
    if (!directory.stat(name)) mkdirSync(directory.at(name));
  });
}

/** False if the directory is in use. */
export function removeIfEmpty(path: string): boolean {
  try {
    inDirectoryOf(path, (directory, name) => rmdirSync(directory.at(name)));
    return true;
  } catch {
    return false;
  }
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

/** A run that could open or replace the draft would choose the bytes, so the draft of a protected file is protected too. */
function install(path: string, version: Version | undefined, expected: Version | undefined, draft: Draft): void {
  const requireExpected = (): void => {
    const now = readVersion(path, Math.max(FILE_LIMIT, expected?.content.length ?? 0));
    // probe config-is-not-overwritten: remove
    if (!isSame(now, expected)) throw new Refused("It was changed outside the cage meanwhile. Try again.");
  };
  if (!version) requireExpected();
  inDirectoryOf(path, (directory, name) => {
    if (!version) return rmSync(directory.at(name), { force: true });
    const oldMode = Number(directory.stat(name)?.mode ?? 0);
    const keepsMode = oldMode !== 0 && version.executable === ((oldMode & 0o100) !== 0);
    replaceFile(directory, name, version.content, {
      draftName: draft.name,
      mode: version.executable ? 0o777 : 0o666,
      adjust(fd) {
        if (keepsMode) fchmodSync(fd, oldMode & 0o777);
        draft.adjust?.(fd);
      },
      beforeRename: requireExpected,
    });
  });
}
