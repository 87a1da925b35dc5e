import { execFileSync } from "node:child_process";
import { closeSync, fchmodSync, fchownSync, fstatSync, openSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { encodeName } from "../../../core/base/names.js";
import type { Pinned } from "../../../core/fs/pinned.js";
import type { Entry } from "../store/entry.js";
import type { Objects, Pause } from "../store/objects.js";

export interface Restorer {
  objects: Objects;
  draftName: string;
  pause: Pause;
}

const SET_ID_BITS = 0o6000;

/** Makes a file, a link or a FIFO anew and renames it into place. What is there may be a hard link to a file outside. */
export async function restoreLeaf(
  restorer: Restorer,
  parent: Pinned,
  wanted: Entry,
  lastCheck: () => void,
): Promise<void> {
  const draft = parent.at(restorer.draftName);
  rmSync(draft, { force: true });
  try {
    if (wanted.type === "link") symlinkSync(encodeName(wanted.content), draft);
    else if (wanted.type === "fifo") makeFifo(parent, restorer.draftName, wanted.mode);
    else await writeFile(restorer, draft, wanted);
    lastCheck();
    renameSync(draft, parent.at(wanted.name));
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

async function writeFile({ objects, pause }: Restorer, path: string | Buffer, wanted: Entry): Promise<void> {
  const fd = openSync(path, "wx", 0o600);
  try {
    await objects.copyTo(wanted.content, fd, pause);
    fchmodSync(fd, giveBack(fd, wanted) ? wanted.mode : wanted.mode & ~SET_ID_BITS);
  } finally {
    closeSync(fd);
  }
}

/** False if the file cannot have its owner and group again. */
function giveBack(fd: number, { owner: [uid, gid] }: Entry): boolean {
  const now = fstatSync(fd);
  try {
    if (now.uid !== uid || now.gid !== gid) fchownSync(fd, uid, gid);
    return true;
  } catch {
    return false;
  }
}

// Node has no call for it.
function makeFifo(parent: Pinned, name: string, mode: number): void {
  const args = ["-m", (mode & 0o777).toString(8), `/proc/self/fd/3/${name}`];
  execFileSync("mkfifo", args, { env: { PATH: "/usr/bin:/bin" }, stdio: ["ignore", "ignore", "pipe", parent.fd] });
}
