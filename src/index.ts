export { createCage, type Cage } from "./cage.js";
export { loadConfig } from "./config/load.js";
export { directoriesOf } from "./config/settings.js";
export { CageError } from "./base/errors.js";
export * from "./inspect/on-demand.js";

// For front ends such as the command line: wording, and file names that are not UTF-8.
export { formatLimit } from "./config/limits.js";
export { withPosition } from "./config/source.js";
export { closest } from "./base/suggest.js";
export { decodeName, fsPath, isWithin } from "./base/names.js";
export { version } from "./inspect/version.js";

export type * from "./contract/codex.js";
export type * from "./contract/config.js";
export type { ErrorCode, FailureReason, Problem, Warning } from "./base/errors.js";
export type * from "./contract/evidence.js";
export type * from "./contract/operator.js";
export type * from "./contract/plan.js";
export type * from "./contract/report.js";
export type * from "./contract/resolver.js";
export type { CommandOptions, LiveRun, RunOptions, RunResult, SpawnOptions, Stdio } from "./contract/run.js";
export type { HostRule, Limits, LimitsConfig, Network, ProfileName } from "./contract/settings.js";
