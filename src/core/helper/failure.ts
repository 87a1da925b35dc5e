import type { Fields } from "./wire.js";

/** In the order of `FailureKind` in `native/base/wire.h`. */
const KINDS = ["other", "rlimit", "listener", "cwd", "state", "replaced", "census"] as const;

export type FailureKind = (typeof KINDS)[number];

/** A step that the helper could not take. Its message is for people; code goes by `kind` and `errno`. */
export class StepFailure extends Error {
  readonly kind: FailureKind;
  readonly errno: number;

  constructor({ kind, step, subject, errno, description }: Fields) {
    super(`could not ${step} ${subject}: ${description}`);
    this.kind = KINDS[Number(kind)] ?? "other";
    this.errno = Number(errno);
  }
}
