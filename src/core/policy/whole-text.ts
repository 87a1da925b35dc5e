import { readStart } from "../fs/read.js";
import { listSome } from "../base/lists.js";
import { decodeName } from "../base/names.js";
import type { Disk } from "./disk.js";
import { NOTHING, warning, type Found } from "./found.js";

/** The most that is read of one start-up file, unit or git config. */
const FILE_BYTES = 4 << 20;
export const TOO_INVOLVED = "is too deeply nested or too involved to follow";
const TOTAL_BYTES = 2 * FILE_BYTES;
const FILE_COUNT = 256;
const FILES_NAMED = 3;

/** Reads files that belong together, within limits, and keeps account of each that it could not read whole. */
export class WholeTexts {
  /** Each is a path with the reason. */
  readonly unread: string[] = [];
  readonly #disk: Disk;
  #bytes = 0;
  #files = 0;

  constructor(disk: Disk) {
    this.#disk = disk;
  }

  /** Empty for what is no regular file. Of one that is too long, the lines within the limit. */
  read(path: string): string {
    const { real, stats } = this.#disk.trace(path);
    if (!stats?.isFile() || stats.size === 0) return "";
    this.#files++;
    if (this.#files > FILE_COUNT || this.#bytes >= TOTAL_BYTES) {
      this.note(path, `comes after ${FILE_COUNT} files or ${TOTAL_BYTES >> 20} MiB`);
      return "";
    }
    const bytes = readStart(real, FILE_BYTES + 1);
    if (!bytes) {
      this.note(path, "cannot be opened");
      return "";
    }
    this.#bytes += bytes.length;
    // probe long-file-warned: true
    if (bytes.length <= FILE_BYTES) return decodeName(bytes);
    this.note(path, `is over ${FILE_BYTES >> 20} MiB`);
    return decodeName(bytes.subarray(0, bytes.lastIndexOf("\n") + 1));
  }

  note(path: string, reason: string): void {
    this.unread.push(`${path} ${reason}`);
  }
}

/** The warning `STARTUP_UNREAD`, if one is due. `missed` says what may be unprotected. */
export function unreadWarning(unread: string[], missed: string): Found {
  const all = [...new Set(unread)];
  if (all.length === 0) return NOTHING;
  const remedy = "Mend that, or name those files under `protect` if a run can write them.";
  const cause = `Not everything could be read: ${listSome(all, FILES_NAMED, "; ")}`;
  return warning("STARTUP_UNREAD", `${cause}. So ${missed} may not be protected. ${remedy}`);
}
