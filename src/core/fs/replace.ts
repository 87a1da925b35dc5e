// The one way to write a file whole: as a draft beside it, which then takes its name. Nothing is ever written into a
// file that exists, since in a directory that runs write, its name may be a link to any file of the user's.
import { randomBytes } from "node:crypto";
import { closeSync, constants, fsyncSync, linkSync, openSync, renameSync, unlinkSync, writeFileSync } from "node:fs";
import { errnoOf } from "../base/errors.js";
import { fsPath } from "../base/names.js";
import type { Pinned } from "./pinned.js";

/** What a process that was killed while it wrote leaves behind. */
export const DRAFT_NAME = /^\.runcage-[0-9a-f]{16}$/;

/** Pinned if a run can change the way to it, and otherwise a path. */
type Directory = Pinned | string;
type Bytes = string | Uint8Array;
/** Makes the draft, which may be a file of any type, and fails with EEXIST if there is one. */
type Create<Result> = (draft: string | Buffer) => Result;

export interface ReplaceOptions {
  /** For bytes: the mode, before the umask. The default is 0o600. */
  mode?: number;
  /** For bytes: changes the written draft through its descriptor, as with `fchmodSync`. */
  adjust?(fd: number): void;
  /** The bytes and the new name outlast a power cut. */
  durable?: boolean | undefined;
  /** For a draft that needs a certain name. If that is taken, the call fails with EEXIST and leaves it. */
  draftName?: string;
  /** The last look before the draft takes the name. If it throws, nothing is replaced. */
  beforeRename?(): void;
}

/** A reader sees the old file or the new one. A failure leaves the old one, and no draft. */
export function replaceFile(
  directory: Directory,
  name: string,
  content: Bytes | Create<void>,
  options: ReplaceOptions = {},
): void {
  const draft = draftIn(directory, options);
  try {
    if (typeof content === "function") content(draft);
    else writeDraft(draft, content, options);
  } catch (error) {
    throw abandon(draft, error);
  }
  renameDraft(draft, directory, name, options);
}

/** The same for a draft that takes long to make. */
export async function replaceFileAsync(
  directory: Directory,
  name: string,
  create: Create<Promise<void>>,
  options: ReplaceOptions = {},
): Promise<void> {
  const draft = draftIn(directory, options);
  try {
    await create(draft);
  } catch (error) {
    throw abandon(draft, error);
  }
  renameDraft(draft, directory, name, options);
}

/** Makes a file appear whole or not at all, also at a power cut. Of several writers the first wins, and gets true. */
export function publishOnce(directory: Directory, name: string, bytes: Bytes): boolean {
  const draft = draftIn(directory, {});
  try {
    writeDraft(draft, bytes, { durable: true });
    linkSync(draft, pathIn(directory, name));
    return true;
  } catch (error) {
    if (errnoOf(error) === "EEXIST") return false;
    throw error;
  } finally {
    removeDraft(draft);
  }
}

function writeDraft(draft: string | Buffer, bytes: Bytes, { mode = 0o600, adjust, durable }: ReplaceOptions): void {
  const fd = openSync(draft, "wx", mode);
  try {
    writeFileSync(fd, bytes);
    adjust?.(fd);
    if (durable) fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

function renameDraft(draft: string | Buffer, directory: Directory, name: string, options: ReplaceOptions): void {
  try {
    options.beforeRename?.();
    renameSync(draft, pathIn(directory, name));
  } catch (error) {
    removeDraft(draft);
    throw error;
  }
  if (options.durable) syncDirectory(directory);
}

function syncDirectory(directory: Directory): void {
  const fd = openSync(pathIn(directory, "."), constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    fsyncSync(fd);
  } catch (error) {
    // Some file systems cannot sync a directory, and say so with EINVAL.
    if (errnoOf(error) !== "EINVAL") throw error;
  } finally {
    closeSync(fd);
  }
}

/** A draft that was there already is someone else's, and stays. */
function abandon(draft: string | Buffer, error: unknown): unknown {
  if (errnoOf(error) !== "EEXIST") removeDraft(draft);
  return error;
}

function removeDraft(draft: string | Buffer): void {
  try {
    unlinkSync(draft);
  } catch {
    // It was never made, or cannot be removed for the very reason that the caller is about to report.
  }
}

function draftIn(directory: Directory, { draftName }: ReplaceOptions): string | Buffer {
  return pathIn(directory, draftName ?? `.runcage-${randomBytes(8).toString("hex")}`);
}

function pathIn(directory: Directory, name: string): string | Buffer {
  return typeof directory === "string" ? fsPath(`${directory}/${name}`) : directory.at(name);
}
