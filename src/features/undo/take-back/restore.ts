import { execFileSync } from "node:child_process";
import { closeSync, fchmodSync, fchownSync, fstatSync, openSync, rmSync, symlinkSync } from "node:fs";
import { encodeName } from "../../../core/base/names.js";
import type { Pinned } from "../../../core/fs/pinned.js";
import { replaceFileAsync } from "../../../core/fs/replace.js";
import type { Entry } from "../store/entry.js";
import type { Objects } from "../store/objects.js";
import type { Pause } from "../../../core/base/pace.js";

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
  const { draftName } = restorer;
  const create = async (draft: string | Buffer): Promise<void> => {
    if (wanted.type === "link") symlinkSync(encodeName(wanted.content), draft);
    else if (wanted.type === "fifo") makeFifo(parent, draftName, wanted.mode);
    else await writeFile(restorer, draft, wanted);
  };
  // An undo that was killed may have left its draft.
  rmSync(parent.at(draftName), { force: true });
  await replaceFileAsync(parent, wanted.name, create, { draftName, beforeRename: lastCheck });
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
