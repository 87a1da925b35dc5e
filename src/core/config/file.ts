import { existsSync, readFileSync, type Stats } from "node:fs";
import { errnoOf } from "../base/errors.js";
import { fsPath } from "../base/names.js";
import type { CageConfig } from "../contract/config.js";
import { CageError } from "../contract/errors.js";
import { readRegular, realPath, type Unread } from "../fs/read.js";
import { parseConfig } from "./parse.js";

const LARGEST_FILE = 2 ** 20;

// Below this lie system accounts, some of which share `nogroup` or `root` as their group and never log in.
const FIRST_PERSON = 1000;

/** Reads a config file that nobody but the user and root can have written. `path` is absolute. */
export function readConfigFile(path: string): { config: CageConfig; bytes: Buffer } {
  // probe config-no-symlink: "follow"
  const links = "refuse-last";
  const file = readRegular({ path, links }, { maxBytes: LARGEST_FILE });
  if (file.problem) throw refusal(path, whyUnread(path, file));
  const { uid, gid, mode } = file.stats;
  const writers = otherWriters({ uid: Number(uid), gid: Number(gid), mode: Number(mode) }, path);
  // probe config-not-shared: false
  if (writers) throw refusal(path, writers);
  return { config: parseConfig(file.bytes, realPath(path)), bytes: file.bytes };
}

function whyUnread(path: string, { problem, cause }: Unread): string {
  switch (problem) {
    case "missing":
      return "does not exist. Check the path, or write one with `runcage init`.";
    case "link":
      return `is a symlink, which could be redirected. ${offer(path)}`;
    case "not-regular":
      return "is not a regular file. Name a file of JSON.";
    case "too-large":
      return "is larger than 1 MiB, too large for a config. Check the path.";
    default:
      return `cannot be opened (${errnoOf(cause)}). Check the path and its permissions.`;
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

/** Says who besides this user and root can write a file, and how to stop that; undefined if nobody can. */
export function otherWriters(file: Pick<Stats, "uid" | "gid" | "mode">, path: string): string | undefined {
  if (file.uid !== 0 && file.uid !== process.geteuid?.()) {
    return `belongs to another user (uid ${file.uid}), who can write it. Use a copy of your own.`;
  }
  if (file.mode & 0o002) return `is writable by other users. Run: chmod go-w ${path}`;
  // probe config-group-private: false
  if (file.mode & 0o020 && !isPrivateGroup(file, readTable("/etc/passwd"), readTable("/etc/group"))) {
    return `is writable by other users, through its group (gid ${file.gid}). Run: chmod g-w ${path}`;
  }
  return undefined;
}

/** Whether the file's group is its owner's alone, going by the rows of /etc/passwd and /etc/group. */
export function isPrivateGroup(
  { uid, gid }: Pick<Stats, "uid" | "gid">,
  users: string[][],
  groups: string[][],
): boolean {
  const group = groups.find((row) => row[2] === String(gid));
  // A directory service's groups are not listed. There, equal numbers are the convention for a private one.
  if (!group) return gid === uid;
  const owner = users.find((row) => row[2] === String(uid));
  if ((owner ? Number(owner[3]) : uid) !== gid) return false;
  const members = (group[3] ?? "").split(",").filter((name) => name !== "" && name !== owner?.[0]);
  const sharers = users.filter((row) => row !== owner && row[3] === String(gid) && Number(row[2]) >= FIRST_PERSON);
  return members.length === 0 && sharers.length === 0;
}

function readTable(path: string): string[][] {
  try {
    return readFileSync(path, "utf8")
      .split("\n")
      .map((line) => line.split(":"));
  } catch {
    return [];
  }
}
