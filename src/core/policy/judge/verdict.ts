import type { RuleName } from "../rules.js";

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

export const ORDINARY: Verdict = { kind: "ordinary" };
