import type { Stats } from "node:fs";
import { chmod, lstat, opendir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { decodeName, fsPath } from "../../core/base/names.js";
import type { WrittenFile } from "../../core/contract/codex.js";
import type { RunDirectories, Written } from "../../core/contract/run.js";
import { stamp, type Stamps } from "./attachments.js";

const MAX_ENTRIES = 10_000;
/** The kernel takes file times from a clock that is up to one tick behind. */
const CLOCK_TICK_MS = 10;

/** The regular files in an ended run's workspace, less the attachments that it left alone. Follows no link. */
export function listWritten(workspace: string, attached: Stamps = new Map()): Promise<Written> {
  return listFiles(workspace, (path, status) => attached.get(path) !== stamp(status));
}

/** The same for a workspace that had files before: those that changed during the run, outside git's directory. */
export function listChanged(workspace: string, attached: Stamps, startedMs: number): Promise<Written> {
  return listFiles(workspace, (path, status) => {
    if (status.isDirectory()) return path !== ".git";
    return status.ctimeMs >= startedMs - CLOCK_TICK_MS && attached.get(path) !== stamp(status);
  });
}

/** Moves the workspace beside the runs' directories, where no later run can read it and no sweep removes it. */
export async function keepWorkspace({ root, workspace }: RunDirectories, id: string): Promise<string> {
  const kept = join(dirname(root), `kept-${id}`);
  // The run may have changed its mode, and a directory must be writable to be moved.
  await chmod(workspace, 0o700);
  await rename(workspace, kept);
  return kept;
}

async function listFiles(workspace: string, isWanted: (path: string, status: Stats) => boolean): Promise<Written> {
  const files: WrittenFile[] = [];
  let filesComplete = true;
  let entries = 0;
  // Breadth first, so that a node_modules cannot crowd out the results beside it.
  const directories = [""];
  for (const directory of directories) {
    try {
      for await (const entry of await opendir(fsPath(join(workspace, directory)), { encoding: "latin1" })) {
        entries += 1;
        if (entries > MAX_ENTRIES) break;
        const path = join(directory, decodeName(Buffer.from(entry.name, "latin1")));
        const status = await lstat(fsPath(join(workspace, path)));
        if (!isWanted(path, status)) continue;
        if (status.isDirectory()) directories.push(path);
        else if (status.isFile()) files.push({ path, bytes: status.size });
      }
    } catch {
      filesComplete = false;
    }
    if (entries > MAX_ENTRIES) break;
  }
  files.sort((one, other) => (one.path < other.path ? -1 : 1));
  return { files, filesComplete: filesComplete && entries <= MAX_ENTRIES };
}
