import type { FileLock } from "../contract/run.js";
import { HelperBinary } from "./binary.js";
import { Session } from "./session.js";

/** Node has no `flock`, so a helper holds the lock. */
export const fileLock: FileLock = async (path, work) => {
  const session = new Session(new HelperBinary());
  try {
    return await session.lock(path, work);
  } finally {
    await session.close();
  }
};
