export { createCage, type Cage } from "./cage.js";
export { loadConfig } from "./config/load.js";
export { directoriesOf } from "./config/settings.js";
export { CageError } from "./base/errors.js";
export * from "./inspect/on-demand.js";

export { version } from "./inspect/version.js";

// The command line's own utilities. They stay for the programs that use them.
export {
  /** @deprecated Limits are plain numbers: format them as your program does. */
  formatLimit,
} from "./config/limits.js";
export {
  /** @deprecated `check` gives each problem with its position. */
  withPosition,
} from "./config/source.js";
export {
  /** @deprecated Messages already hold the word that was probably meant. */
  closest,
} from "./base/suggest.js";
export {
  /** @deprecated It is no part of running a cage. docs/library.md says how names that are not UTF-8 are spelt. */
  decodeName,
  /** @deprecated It is no part of running a cage. docs/library.md says how names that are not UTF-8 are spelt. */
  fsPath,
  /** @deprecated Use `relative` of `node:path`. */
  isWithin,
} from "./base/names.js";

export type * from "./contract/changes.js";
export type * from "./contract/checkout.js";
export type * from "./contract/codex.js";
export type * from "./contract/config.js";
export type * from "./contract/conversation.js";
export type { ErrorCode, FailureReason, Problem, Warning } from "./base/errors.js";
export type * from "./contract/evidence.js";
export type * from "./contract/held.js";
export type * from "./contract/live.js";
export type * from "./contract/operator.js";
export type * from "./contract/plan.js";
export type * from "./contract/report.js";
export type * from "./contract/resolver.js";
export type { CommandOptions, LiveRun, RunOptions, RunResult, SpawnOptions, Stdio } from "./contract/run.js";
export type { HostRule, Limits, LimitsConfig, Network, ProfileName } from "./contract/settings.js";
