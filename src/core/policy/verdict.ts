import type { Identity } from "../contract/plan.js";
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

/** Says whether a file is a secret: by its place, then its origin, then its name, then its content. */
export interface SecretJudge {
  /**
   * By what is at this canonical path now. `flags` are the helper's for its name. With `identity`, any other file that
   * has taken the path meanwhile is closed.
   */
  verdict(path: string, flags: number, identity?: Identity): Promise<Verdict>;
  /** The run itself has written these bytes to this path, so they are no secret to it, or to later runs in its project. */
  noteWritten(path: string, bytes: Buffer): void;
}
