import { closeSync, openSync, readSync } from "node:fs";
import type { Entry } from "../store/entry.js";
import { SNAPSHOT_LIMITS } from "../store/limits.js";
import { CHUNK } from "../store/objects.js";
import { entryFromStats, isUnwritten } from "./stat-entry.js";
import type { Pinned } from "../../../core/fs/pinned.js";
import type { Place, Scan } from "./scan.js";

/** Stores a regular file's bytes, unless an earlier snapshot has them, they are a secret, or they are too many. */
export async function saveFile(scan: Scan, parent: Pinned, listed: Entry, place: Place): Promise<Entry> {
  const { earlier } = place;
  const isSuspect = scan.secrets.isSuspect(place);
  const isKnown =
    earlier?.type === "file" && !earlier.leftOut && earlier.stamp !== "" && earlier.stamp === listed.stamp;
  if (isKnown && isUnwritten(earlier, listed) && !isSuspect) return { ...listed, content: earlier.content };
  if (listed.size > SNAPSHOT_LIMITS.fileBytes) return { ...listed, leftOut: "too-large" };
  if (scan.used.bytes + listed.size > SNAPSHOT_LIMITS.bytes) return { ...listed, leftOut: "too-large", stamp: "" };
  scan.used.bytes += listed.size;

  const fd = openListed(scan, parent, listed);
  if (fd === undefined) return { ...listed, leftOut: "unreadable", stamp: "" };
  try {
    if (listed.size <= CHUNK) {
      const buffer = Buffer.allocUnsafe(listed.size);
      const bytes = buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, 0));
      // probe snapshot-judges-content: false
      if (isSuspect && scan.secrets.holdsSecret(place, bytes)) return { ...listed, leftOut: "secret" };
      return { ...listed, content: scan.objects.put(bytes), size: bytes.length };
    }
    // What is too long to be judged may hold anything.
    if (isSuspect) return { ...listed, leftOut: "secret" };
    const { hash, size } = await scan.objects.putFile(fd, listed.size, scan.pause);
    return { ...listed, content: hash, size };
  } finally {
    closeSync(fd);
  }
}

/** Undefined if the name has meanwhile passed to another file, which has not been judged. */
function openListed(scan: Scan, parent: Pinned, listed: Entry): number | undefined {
  const file = parent.child(listed.name);
  try {
    const now = entryFromStats(listed.name, file.stats, scan.sinceMs);
    if (now.type !== "file" || now.inode !== listed.inode) return undefined;
    if (scan.unlocks) file.unlock(0o400);
    return openSync(file.self, "r");
  } finally {
    file.close();
  }
}
