import type { RuleName } from "./rules.js";

/** What a run may have of a file. */
export type Verdict =
  /** The file itself. */
  | { kind: "ordinary" }
  /** Nothing. */
  | { kind: "closed"; rule: RuleName }
  /** A dotenv file's stand-in, unless the settings have turned those off. */
  | { kind: "dotenv" }
  /** The file without its secret values, as `blank` gives it. */
  | { kind: "blanked"; rule: RuleName };

/** A file's content. Undefined if it is no regular file, cannot be read, or is over 1 MiB. */
export interface Seen {
  bytes: Buffer | undefined;
}

/** Says whether a file is a secret: by its place, then its origin, then its name, then its content. */
export interface SecretJudge {
  /** By what is at this canonical path now, or by what was `seen` there. `flags` are the helper's for its name. */
  verdict(path: string, flags: number, seen?: Seen): Promise<Verdict>;
  /** The run itself has written these bytes to this path, so they are no secret to it, or to later runs in its project. */
  noteWritten(path: string, bytes: Buffer): void;
}
