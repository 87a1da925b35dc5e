// The one reader of files that a run may have written, or may be changing. It never blocks, and holds a bounded amount.
import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  realpathSync,
  statSync,
} from "node:fs";
import type { BigIntStats, Dirent } from "node:fs";
import { errnoOf, ignoring } from "../base/errors.js";
import { decodeName, fsPath } from "../base/names.js";
import { inDirectoryOf, type Pinned } from "./pinned.js";

/**
 * A name in a pinned directory, which is never followed, or a path. Of the links on a path, `follow` follows all,
 * `refuse-last` those that lead to its directory, and `refuse` none: that path must be absolute and canonical.
 */
export type Source = { path: string; links: "follow" | "refuse-last" | "refuse" } | { directory: Pinned; name: string };

export interface ReadOptions {
  maxBytes: number;
  /** Gives the first `maxBytes` of a longer file, rather than refusing it. */
  truncate?: boolean;
  /** Refuses a file with a second name, since the other could be one that the run may not read. */
  oneName?: boolean;
}

/** Why a file was not read. `link` is about the last name: one that is refused on the way makes it `unreadable`. */
export interface Unread {
  problem: "missing" | "link" | "not-regular" | "hard-linked" | "too-large" | "unreadable";
  /** The error of the system call, if one failed. */
  cause?: unknown;
  bytes?: undefined;
}

export type FileRead = { bytes: Buffer; stats: BigIntStats; problem?: undefined } | Unread;
export type OpenFile = { fd: number; stats: BigIntStats; problem?: undefined } | Unread;

const READ_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY;

/** Never throws. */
export function readRegular(source: Source, { maxBytes, truncate, oneName }: ReadOptions): FileRead {
  const file = openRegular(source);
  if (file.problem) return file;
  const { fd, stats } = file;
  try {
    if (oneName && stats.nlink > 1n) return { problem: "hard-linked" };
    if (stats.size > maxBytes && !truncate) return { problem: "too-large" };
    const buffer = Buffer.allocUnsafe(Math.min(Number(stats.size), maxBytes));
    return { bytes: buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, 0)), stats };
  } catch (cause) {
    return { problem: "unreadable", cause };
  } finally {
    closeSync(fd);
  }
}

/** For a file that is read in pieces. The caller closes `fd`. Never throws. */
export function openRegular(source: Source): OpenFile {
  try {
    if ("directory" in source) return openIn(source.directory, source.name);
    if (source.links === "refuse") return inDirectoryOf(source.path, openIn);
    return openByPath(fsPath(source.path), source.links === "follow");
  } catch (cause) {
    return { problem: errnoOf(cause) === "ENOENT" ? "missing" : "unreadable", cause };
  }
}

/** Follows links. Undefined if the file is missing, not regular or too big. */
export function readBounded(path: string, maxBytes: number): Buffer | undefined {
  return readRegular({ path, links: "follow" }, { maxBytes }).bytes;
}

/** The same for a file's first bytes, however long it is. */
export function readStart(path: string, maxBytes: number): Buffer | undefined {
  return readRegular({ path, links: "follow" }, { maxBytes, truncate: true }).bytes;
}

/** Like `readBounded` for a canonical path, and undefined if a link has been put anywhere on it. */
export function readWithoutLinks(path: string, maxBytes: number): Buffer | undefined {
  return readRegular({ path, links: "refuse" }, { maxBytes }).bytes;
}

/** The names in a directory, or none if it is missing. */
export function namesIn(directory: string): string[] {
  return ignoring(["ENOENT"], () => readdirSync(fsPath(directory), "buffer").map(decodeName)) ?? [];
}

/** The entries of a directory, with their types. None if it cannot be read. */
export function readableEntries(directory: string): Dirent<Buffer>[] {
  try {
    return readdirSync(fsPath(directory), { withFileTypes: true, encoding: "buffer" });
  } catch {
    return [];
  }
}

/** Throws if the path leads nowhere. */
export function realPath(path: string): string {
  return decodeName(realpathSync.native(fsPath(path), "buffer"));
}

export function realPathIfAny(path: string): string | undefined {
  try {
    return realPath(path);
  } catch {
    return undefined;
  }
}

/** What a symbolic link holds. Undefined for anything else. */
export function readLink(path: string): string | undefined {
  try {
    return decodeName(readlinkSync(fsPath(path), "buffer"));
  } catch {
    return undefined;
  }
}

function openIn(directory: Pinned, name: string): OpenFile {
  const pinned = directory.child(name);
  try {
    const { stats } = pinned;
    // probe last-message-regular: { fd: openSync(pinned.self, READ_FLAGS), stats }
    return stats.isFile() ? { fd: openSync(pinned.self, READ_FLAGS), stats } : notRegular(stats);
  } finally {
    pinned.close();
  }
}

function openByPath(path: string | Buffer, follows: boolean): OpenFile {
  // Merely opening a device or a FIFO can have effects, so look first.
  const seen = (follows ? statSync : lstatSync)(path, { throwIfNoEntry: false });
  if (!seen) return { problem: "missing" };
  if (!seen.isFile()) return notRegular(seen);
  const fd = openSync(path, follows ? READ_FLAGS : READ_FLAGS | constants.O_NOFOLLOW);
  const stats = fstatSync(fd, { bigint: true });
  if (stats.isFile()) return { fd, stats };
  closeSync(fd);
  return notRegular(stats);
}

function notRegular(stats: { isSymbolicLink(): boolean }): Unread {
  return { problem: stats.isSymbolicLink() ? "link" : "not-regular" };
}
