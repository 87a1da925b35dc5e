import { closeSync, constants, existsSync, fstatSync, lstatSync, openSync, readSync } from "node:fs";
import type { CageConfig } from "../contract/config.js";
import { realPath } from "../fs/read.js";
import { CageError } from "../contract/errors.js";
import { fsPath } from "../base/names.js";
import { parseConfig } from "./parse.js";
import { otherWriters } from "./writers.js";

const LARGEST_FILE = 2 ** 20;

/** Reads a config file that nobody but the user and root can have written. `path` is absolute. */
export function readConfigFile(path: string): CageConfig {
  const descriptor = open(path);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw refusal(path, "is not a regular file. Name a file of JSON.");
    const writers = otherWriters(stats, path);
    if (writers) throw refusal(path, writers);
    if (stats.size > LARGEST_FILE) throw refusal(path, "is larger than 1 MiB, too large for a config. Check the path.");
    const bytes = Buffer.alloc(stats.size);
    return parseConfig(bytes.subarray(0, readSync(descriptor, bytes)), realPath(path));
  } finally {
    closeSync(descriptor);
  }
}

function open(path: string): number {
  try {
    return openSync(fsPath(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") throw refusal(path, "does not exist. Check the path, or write one with `runcage init`.");
    if (code === "ELOOP" && isLink(path))
      throw refusal(path, `is a symlink, which could be redirected. ${offer(path)}`);
    throw refusal(path, `cannot be opened (${code}). Check the path and its permissions.`);
  }
}

function isLink(path: string): boolean {
  try {
    return lstatSync(fsPath(path)).isSymbolicLink();
  } catch {
    return false;
  }
}

function offer(link: string): string {
  const isPipe = /^\/(dev|proc)\//.test(link);
  if (isPipe || !existsSync(fsPath(link))) return "Save the config as a regular file.";
  return `Use its real path: --config ${realPath(link)}`;
}

function refusal(path: string, message: string): CageError {
  return new CageError("CONFIG_INVALID", `The config file ${path} ${message}`);
}
