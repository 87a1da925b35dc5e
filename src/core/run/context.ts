import type { Resolver } from "../contract/config.js";
import type { Settings } from "../contract/settings.js";
import { createRecorder, type Recorder } from "../audit/recorder.js";
import { HelperBinary } from "../helper/binary.js";
import { loadPolicyData, type PolicyData } from "../policy/data.js";
import { Gate } from "../base/gate.js";

/** What the runs of one cage share. None of it is a view of the disk: each run surveys afresh. */
export interface CageContext {
  settings: Settings;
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

const BUSY_AT_ONCE = 2;

export function createContext(
  settings: Settings,
  { helper = new HelperBinary(), resolveHost }: Partial<Pick<CageContext, "helper" | "resolveHost">> = {},
): CageContext {
  return {
    settings,
    data: loadPolicyData(),
    helper,
    recorder: createRecorder(settings),
    resolveHost,
    filters: new Map(),
    busy: new Gate(BUSY_AT_ONCE),
    turns: new Gate(1),
  };
}
