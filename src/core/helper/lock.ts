import type { FileLock } from "../contract/run.js";
import type { Append } from "./append.js";
import { HelperBinary } from "./binary.js";
import { Session } from "./session.js";

/** Node has no `flock`, so a helper holds the lock. */
export const fileLock: FileLock = (path, work) => withHelper((session) => session.lock(path, work));

/** For a writer that has no helper of its own. */
export const appendAlone: Append = (lock, addition) => withHelper((session) => session.append(lock, addition));

async function withHelper<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
  const session = new Session(new HelperBinary());
  try {
    return await work(session);
  } finally {
    await session.close();
  }
}
