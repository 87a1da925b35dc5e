import { constants } from "node:fs";
import { lstat, open } from "node:fs/promises";
import { dirname } from "node:path";
import { MAX_MESSAGE_BYTES } from "./follow.js";

export type LastMessage = { bytes: Buffer } | { unusable: string };

/** To be called once every process of the run has ended, so that nothing changes between the checks and the read. */
export async function readLastMessage(path: string): Promise<LastMessage> {
  try {
    if (!(await lstat(dirname(path))).isDirectory()) return { unusable: "is no longer in the run's directory" };
    const status = await lstat(path);
    if (!status.isFile() || status.nlink !== 1) return { unusable: "is a link or not a regular file" };
    if (status.size > MAX_MESSAGE_BYTES) return { unusable: "is larger than any message" };
    const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    return { bytes: await file.readFile().finally(() => file.close()) };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return { unusable: code === "ENOENT" ? "is missing" : `cannot be read (${code})` };
  }
}
