export { createCage, type Cage } from "./cage.js";
export { loadConfig } from "./core/config/load.js";
export { directoriesOf } from "./core/config/settings.js";
export { CageError } from "./core/contract/errors.js";
export * from "./inspect/on-demand.js";

export { version } from "./inspect/version.js";

// The command line's own utilities. They stay for the programs that use them.
export {
  /** @deprecated Limits are plain numbers: format them as your program does. */
  formatLimit,
} from "./core/config/limits.js";
export {
  /** @deprecated `check` gives each problem with its position. */
  withPosition,
} from "./core/config/source.js";
export {
  /** @deprecated Messages already hold the word that was probably meant. */
  closest,
} from "./core/base/suggest.js";
export {
  /** @deprecated It is no part of running a cage. docs/library.md says how names that are not UTF-8 are spelt. */
  decodeName,
  /** @deprecated It is no part of running a cage. docs/library.md says how names that are not UTF-8 are spelt. */
  fsPath,
  /** @deprecated Use `relative` of `node:path`. */
  isWithin,
} from "./core/base/names.js";

export type * from "./core/contract/changes.js";
export type * from "./core/contract/checkout.js";
export type * from "./core/contract/codex.js";
export type * from "./core/contract/config.js";
export type * from "./core/contract/conversation.js";
export type { ErrorCode, FailureReason, Problem, Warning } from "./core/contract/errors.js";
export type * from "./core/contract/evidence.js";
export type * from "./core/contract/held.js";
export type * from "./core/contract/live.js";
export type * from "./core/contract/operator.js";
export type * from "./core/contract/plan.js";
export type * from "./core/contract/report.js";
export type * from "./core/contract/resolver.js";
export type { CommandOptions, LiveRun, RunOptions, RunResult, SpawnOptions, Stdio } from "./core/contract/run.js";
export type { HostRule, Limits, LimitsConfig, Network, ProfileName } from "./core/contract/settings.js";
