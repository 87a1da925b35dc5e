import { messageOf } from "../../core/base/errors.js";
import { CageError, diskFull, isDiskFullError } from "../../core/contract/errors.js";
import { isDiskFull } from "../../core/fs/room.js";
import type { GitRunner } from "../../core/git/repository.js";

const NO_ROOM = /No space left on device|Disk quota exceeded|Out of diskspace/;

export async function withCageErrors<Result>(directory: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (cause) {
    if (cause instanceof CageError) throw cause;
    if (isDiskFullError(cause)) throw diskFull(directory, { cause });
    const message = `The checkout's files cannot be used: ${messageOf(cause)}. Check stateDir, and run as its owner.`;
    throw new CageError("STATE_UNAVAILABLE", message, { cause });
  }
}

/** A runner that rejects with `DISK_FULL` where git fails for lack of room. git does not always name that cause. */
export function noticingFullDisk(runner: GitRunner): GitRunner {
  return async (command) => {
    const result = await runner(command);
    const [written] = command.write ?? [];
    if (result.exitCode === 0 || written === undefined) return result;
    if (NO_ROOM.test(result.stderr) || isDiskFull(written)) throw diskFull(written, { cause: result.stderr });
    return result;
  };
}

export function tooLarge(work: string, why: string): CageError {
  const remedy = "Have a run remove what does not belong in it, or list that in .gitignore";
  return new CageError("PATCH_TOO_LARGE", `The patch of ${work} ${why}. ${remedy}.`);
}

export function notFound(id: string): CageError {
  const cause = "it was disposed of, removed by gc, or made with another stateDir";
  const remedy = "`runcage ls` lists them. Make one with `runcage checkout create` or cage.checkout({ repo })";
  return new CageError(
    "CHECKOUT_NOT_FOUND",
    `There is no checkout ${JSON.stringify(id.slice(0, 80))}: ${cause}. ${remedy}.`,
  );
}
