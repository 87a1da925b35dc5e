import { createRecorder, type Recorder } from "../audit/recorder.js";
import { Gate } from "../base/gate.js";
import type { Warning } from "../contract/errors.js";
import type { Resolver } from "../contract/config.js";
import type { RunRequest, Stdio } from "../contract/run.js";
import type { Settings } from "../contract/settings.js";
import { HelperBinary } from "../helper/binary.js";
import { loadPolicyData, type PolicyData } from "../policy/data.js";
import type { RunSpec } from "../policy/spec.js";
import type { CleanUp } from "./clean-up.js";
import type { Feature, Guard, Hooks } from "./feature.js";
import type { LimitStop } from "./limit-stop.js";

/** What the runs of one cage share. None of it is a view of the disk: each run surveys afresh. */
export interface CageContext {
  settings: Settings;
  guard: Guard;
  features: Feature[];
  data: PolicyData;
  helper: HelperBinary;
  recorder: Recorder;
  resolveHost: Resolver | undefined;
  /** Compiled seccomp filters, by what they depend on. */
  filters: Map<string, Buffer>;
  /** Paces the steps that keep the event loop busy, when many runs start or end together. */
  busy: Gate;
  /** Gives each of the longest steps a turn of the event loop to itself. */
  turns: Gate;
}

/** What every step of one run starts from. */
export interface Run {
  readonly id: string;
  readonly context: CageContext;
  readonly spec: RunSpec;
  /** For its input and its callbacks. What it asks of the cage is in `spec`. */
  readonly request: Pick<
    RunRequest,
    "input" | "startUpHosts" | "onSuspend" | "onWait" | "onWarning" | "onSnapshotProgress" | "onDenial" | "approve"
  >;
  /** The request's own, and then the features'. */
  readonly hooks: Hooks[];
  readonly stdio: Stdio[];
  readonly onTerminal: boolean;
  /** Aborted by the caller's own signal, by `stop`, and when the cage closes. */
  readonly signal: AbortSignal;
  readonly limit: LimitStop;
  readonly cleanUp: CleanUp;
  /** What `warn` was told. */
  readonly warnings: Warning[];
  /** Adds a warning to the report. A run can cause any number of them, so only the first of each code is kept. */
  readonly warn: (code: string, message: string) => void;
}

type CageParts = Pick<CageContext, "guard" | "features"> & Partial<Pick<CageContext, "helper" | "resolveHost">>;

const BUSY_AT_ONCE = 2;

export function createContext(settings: Settings, parts: CageParts): CageContext {
  const { guard, features, helper = new HelperBinary(), resolveHost } = parts;
  return {
    settings,
    guard,
    features,
    data: loadPolicyData(),
    helper,
    recorder: createRecorder(settings),
    resolveHost,
    filters: new Map(),
    busy: new Gate(BUSY_AT_ONCE),
    turns: new Gate(1),
  };
}
