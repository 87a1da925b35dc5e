import { constants } from "node:os";
import { CageError } from "../contract/errors.js";
import { StepFailure, type FailureKind } from "../helper/failure.js";

type Advice = [code: CageError["code"], remedy: string];

const { EAGAIN, ENOMEM, EMFILE, ENFILE } = constants.errno;
const FILE_CALLS = ["mkdir", "lstat", "open", "write"];

const ADVICE: Record<FailureKind, Advice> = {
  rlimit: ["LIMIT_UNAVAILABLE", "It cannot be above this process's own hard limit: lower it."],
  listener: ["BROKER_UNAVAILABLE", "If runcage is itself inside a sandbox, run it outside that."],
  cwd: ["CONFIG_INVALID", "Pass a directory that exists as cwd."],
  state: ["STATE_UNAVAILABLE", "Set stateDir and workspaceRoot to directories that you can write."],
  replaced: [
    "PROFILE_BUILD_FAILED",
    "It was replaced while the run was being planned. Find out by whom, and try again.",
  ],
  census: ["LIMIT_UNAVAILABLE", 'scope "watch" and limits.disk need a kernel with CONFIG_PROC_CHILDREN.'],
  other: ["PROFILE_BUILD_FAILED", "`runcage doctor` shows what this machine can enforce."],
};

/** Gives a failure of a run's set-up its code and its remedy. */
export function asCageError(error: unknown): CageError {
  if (error instanceof CageError) return error;
  const cause = error as NodeJS.ErrnoException;
  const [code, remedy] = adviceOn(cause);
  return new CageError(code, `The run was not started: ${cause.message}. ${remedy}`, { cause });
}

function adviceOn(error: NodeJS.ErrnoException): Advice {
  const errno = Math.abs(error.errno ?? 0);
  if ([EAGAIN, ENOMEM, EMFILE, ENFILE].includes(errno))
    return ["LIMIT_UNAVAILABLE", "Raise the limits, or run fewer at once."];
  if (error instanceof StepFailure) return ADVICE[error.kind];
  return FILE_CALLS.includes(error.syscall ?? "") ? ADVICE.state : ADVICE.other;
}
