import { readFileSync, type Stats } from "node:fs";

// Below this lie system accounts, some of which share `nogroup` or `root` as their group and never log in.
const FIRST_PERSON = 1000;

/** Says who besides this user and root can write a file, and how to stop that; undefined if nobody can. */
export function otherWriters(file: Pick<Stats, "uid" | "gid" | "mode">, path: string): string | undefined {
  if (file.uid !== 0 && file.uid !== process.geteuid?.()) {
    return `belongs to another user (uid ${file.uid}), who can write it. Use a copy of your own.`;
  }
  if (file.mode & 0o002) return `is writable by other users. Run: chmod go-w ${path}`;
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
