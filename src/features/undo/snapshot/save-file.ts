import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { Pinned } from "../../../core/fs/pinned.js";
import type { Entry } from "../store/entry.js";
import { SNAPSHOT_LIMITS } from "../store/limits.js";
import { CHUNK } from "../store/objects.js";
import { mappedInodes } from "./mapped.js";
import type { Place, Scan } from "./scan.js";
import { entryFromStats, isUnwritten } from "./stat-entry.js";

/** Stores a regular file's bytes, unless an earlier snapshot has them, they are a secret, or they are too many. */
export async function saveFile(scan: Scan, parent: Pinned, listed: Entry, place: Place): Promise<Entry> {
  const isSuspect = scan.secrets.isSuspect(place);
  if (!isSuspect && isStillAsSaved(scan, place.earlier, listed)) return { ...listed, content: place.earlier.content };
  if (listed.size > SNAPSHOT_LIMITS.fileBytes) return { ...listed, leftOut: "too-large" };
  if (scan.used.bytes + listed.size > SNAPSHOT_LIMITS.bytes) return { ...listed, leftOut: "too-large", stamp: "" };
  scan.used.bytes += listed.size;

  scan.mapped ??= mappedInodes();
  // probe snapshot-rereads-mapped: false
  const isMapped = scan.mapped.has(listed.inode);
  const fd = openListed(scan, parent, listed);
  if (fd === undefined) return { ...listed, leftOut: "unreadable", stamp: "" };
  try {
    return { ...listed, ...(isMapped && { stamp: "" }), ...(await saveContent(scan, fd, listed.size, place)) };
  } finally {
    closeSync(fd);
  }
}

function isStillAsSaved({ objects }: Scan, earlier: Entry | undefined, listed: Entry): earlier is Entry {
  if (earlier?.type !== "file" || earlier.leftOut || earlier.stamp === "") return false;
  return earlier.stamp === listed.stamp && isUnwritten(earlier, listed) && objects.has(earlier.content, earlier.size);
}

async function saveContent(scan: Scan, fd: number, size: number, place: Place): Promise<Partial<Entry>> {
  const { objects, secrets, pause } = scan;
  const bytes = size <= CHUNK ? readStart(fd, size) : undefined;
  if (secrets.isSuspect(place)) {
    // What is too long to be judged may hold anything.
    // probe snapshot-judges-content: false
    if (!bytes || secrets.holdsSecret(place, bytes)) return { leftOut: "secret" };
  }
  // probe snapshot-judges-names: false
  // probe snapshot-judges-new-content: false
  if (bytes && secrets.hasGainedSecret(place, bytes, fstatSync(fd).ctimeMs)) return { leftOut: "secret", stamp: "" };
  const hasRoom = objects.hasRoomFor(size);
  if (bytes && hasRoom) return { content: objects.put(bytes), size: bytes.length };
  const copied = hasRoom ? await objects.putFile(fd, size, pause) : await objects.findFile(fd, size, pause);
  return copied ? { content: copied.hash, size: copied.size } : { leftOut: "no-room", stamp: "" };
}

function readStart(fd: number, size: number): Buffer {
  const buffer = Buffer.allocUnsafe(size);
  return buffer.subarray(0, readSync(fd, buffer, 0, size, 0));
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
