import { constants } from "node:fs";
import { lstat, open, type FileHandle } from "node:fs/promises";
import { dirname } from "node:path";
import { MAX_MESSAGE_BYTES } from "../turn/follow.js";

export type LastMessage = { bytes: Buffer } | { unusable: string };

const WHY: Record<string, string> = { ENOENT: "is missing", ELOOP: "is a symlink" };

/** To be called once every process of the run has ended, so that nothing changes between the checks and the read. */
export async function readLastMessage(path: string): Promise<LastMessage> {
  try {
    if (!(await lstat(dirname(path))).isDirectory()) return { unusable: "is no longer in the run's directory" };
    const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    return await readRegular(file).finally(() => file.close());
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    return { unusable: WHY[code] ?? `cannot be read (${code})` };
  }
}

async function readRegular(file: FileHandle): Promise<LastMessage> {
  const status = await file.stat();
  if (!status.isFile()) return { unusable: "is not a regular file" };
  if (status.nlink !== 1) return { unusable: "is a link to another file" };
  if (status.size > MAX_MESSAGE_BYTES) return { unusable: "is larger than any message" };
  return { bytes: await file.readFile() };
}
