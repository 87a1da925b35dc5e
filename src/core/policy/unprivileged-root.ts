// Inside the cage root has no capabilities, and only the mode bits count. A CI job in a container meets this first.
import type { Stats } from "node:fs";
import { parentOf } from "../base/paths.js";
import type { Disk } from "./disk.js";
import { quoted } from "./remedies/refusal.js";

type Permissions = Pick<Stats, "uid" | "gid" | "mode">;

/** Why root could not work in this directory once it is caged, with the command that mends it. */
export function whyRootCannotWork(disk: Disk, path: string, stats: Permissions): string | undefined {
  if (process.geteuid?.() !== 0) return undefined;
  const commands: string[][] = [];
  if (rootsBits(stats) !== 0o7) {
    if (stats.uid !== 0) commands.push(["chown", "-R", "root", path]);
    if ((stats.mode & 0o700) !== 0o700) commands.push(["chmod", "u+rwx", path]);
  }
  for (let above = parentOf(path); above !== "/"; above = parentOf(above)) {
    const found = disk.stat(above);
    if (found && (rootsBits(found) & 0o1) === 0) commands.push(["chmod", "a+x", above]);
  }
  if (commands.length === 0) return undefined;
  const command = commands.map((words) => words.map(quoted).join(" ")).join(" && ");
  return `is not writable by root in the cage, where it has no privileges. Run as its owner, or mend it with: ${command}`;
}

function rootsBits({ uid, gid, mode }: Permissions): number {
  if (uid === 0) return (mode >> 6) & 0o7;
  return (process.getgroups?.().includes(gid) ? mode >> 3 : mode) & 0o7;
}
