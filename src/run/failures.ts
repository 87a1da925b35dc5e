import { constants } from "node:os";
import { CageError } from "../base/errors.js";
import { StepFailure } from "../helper/session.js";

const { ENOSPC, EDQUOT, EAGAIN, ENOMEM, EMFILE, ENFILE } = constants.errno;
const FILE_CALLS = ["mkdir", "lstat", "open", "write"];

/** Gives a failure of a run's set-up its code and its remedy. */
export function asCageError(error: unknown): CageError {
  if (error instanceof CageError) return error;
  const { message, errno = 0, syscall = "" } = error as NodeJS.ErrnoException;
  const failure = (code: CageError["code"], remedy: string): CageError =>
    new CageError(code, `The run was not started: ${message}. ${remedy}`, { cause: error });
  const { step, subject } = error instanceof StepFailure ? error : { step: "", subject: "" };
  if ([ENOSPC, EDQUOT].includes(Math.abs(errno)))
    return failure("DISK_FULL", "Free some space, or move stateDir and workspaceRoot.");
  if (step === "set the limit")
    return failure("LIMIT_UNAVAILABLE", "It cannot be above this process's own hard limit: lower it.");
  if ([EAGAIN, ENOMEM, EMFILE, ENFILE].includes(Math.abs(errno)))
    return failure("LIMIT_UNAVAILABLE", "Raise the limits, or run fewer at once.");
  if (subject === "a seccomp listener")
    return failure("BROKER_UNAVAILABLE", "Run outside any other sandbox that holds one.");
  if (step === "enter" && subject.startsWith("/"))
    return failure("CONFIG_INVALID", "Pass a directory that exists as cwd.");
  if (step.startsWith("make") || FILE_CALLS.includes(syscall))
    return failure("STATE_UNAVAILABLE", "Set stateDir and workspaceRoot to directories that you can write.");
  if (step.startsWith("find"))
    return failure(
      "PROFILE_BUILD_FAILED",
      "It was replaced while the run was being planned. Find out by whom, and try again.",
    );
  return failure("PROFILE_BUILD_FAILED", "`runcage doctor` shows what this machine can enforce.");
}
