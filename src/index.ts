export { createCage, type Cage } from "./cage.js";
export { loadConfig } from "./core/config/load.js";
export { directoriesOf } from "./core/config/settings.js";
export { CageError } from "./core/contract/errors.js";
export { version } from "./core/installation.js";
export * from "./inspect/on-demand.js";

// What the API takes and gives. A smaller part is named through the type that holds it, as in `Report["evidence"]`.
export type {
  ChangeCounts,
  ChangedBy,
  ChangedFile,
  ChangeSummary,
  DiffOptions,
  KeptReason,
  GcOptions,
  GcResult,
  LeftOutReason,
  LineCount,
  MovedRef,
  RunChoice,
  RunDiff,
  SnapshotProgress,
  UndoOptions,
  UndoResult,
} from "./core/contract/changes.js";
export type { Checkout, CheckoutRequest } from "./core/contract/checkout.js";
export type { Attachment, CodexEvent, CodexReply, CodexRequest, Tokens, WrittenFile } from "./core/contract/codex.js";
export type {
  CageConfig,
  CageOptions,
  CodexConfig,
  ConfigOrigin,
  DotenvConfig,
  GitConfig,
  InjectConfig,
  ProjectConfig,
  Resolver,
} from "./core/contract/config.js";
export type {
  AgentName,
  Conversation,
  ConversationRequest,
  TurnEvent,
  TurnReply,
  TurnRequest,
} from "./core/contract/conversation.js";
export type { ErrorCode, FailureReason, Problem, Warning } from "./core/contract/errors.js";
export type {
  LogEntry,
  LogFilter,
  LogVerdict,
  PublicKey,
  ReportVerdict,
  Requirements,
  RunningRun,
  StopOptions,
  StopResult,
  Trust,
} from "./core/contract/evidence.js";
export type {
  AcceptOptions,
  AcceptResult,
  HeldChange,
  HeldChanges,
  HeldChoice,
  HeldFile,
} from "./core/contract/held.js";
export type { JobEvent, StoredItem } from "./core/contract/jobs.js";
export type { AllowOptions, AllowResult, Approve } from "./core/contract/live.js";
export type {
  CanaryResult,
  CheckOptions,
  CheckResult,
  Diagnosis,
  Guarantee,
  ProbeOptions,
  SelftestResult,
} from "./core/contract/operator.js";
export type { Grant, Hole, Plan, Verdict } from "./core/contract/plan.js";
export type { Denial, ExplainedDenial, Outcome, Remedy, Report } from "./core/contract/report.js";
export type { Review } from "./core/contract/review.js";
export type {
  AgentStart,
  CommandOptions,
  LiveRun,
  RunOptions,
  RunResult,
  SpawnOptions,
  Stdio,
} from "./core/contract/run.js";
export type { Limits, LimitsConfig, Network, ProfileName } from "./core/contract/settings.js";
