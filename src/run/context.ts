import type { Resolver } from "../contract/resolver.js";
import type { Settings } from "../contract/settings.js";
import type { Recorder } from "../audit/recorder.js";
import type { HelperBinary } from "../helper/binary.js";
import type { PolicyData } from "../policy/data.js";
import type { Gate } from "../base/gate.js";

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
