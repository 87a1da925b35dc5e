// The seam between the core and all that is built on it. src/features/list.ts has the features in their order.
import type * as z from "zod/mini";
import type { Warning } from "../contract/errors.js";
import type { Allowance } from "../contract/live.js";
import type { Report } from "../contract/report.js";
import type { CommandChanges, CommandToPrepare, EndedRun, Written } from "../contract/run.js";
import type { WriteRecordRequest } from "../helper/plan-message.js";
import type { Answerers, Asker, Reply, Subjects, Topic } from "../helper/questions.js";
import type { Session } from "../helper/session.js";
import type { WriteRecord } from "../helper/write-record.js";
import type { Proxy } from "../net/proxy/proxy.js";
import type { PlanHooks } from "../policy/plan-hooks.js";
import type { Policy } from "../policy/policy.js";
import type { CheckoutRoots } from "../policy/site.js";
import type { RunSpec } from "../policy/spec.js";
import type { Kind } from "../state/kind.js";
import type { Run } from "./context.js";
import type { Denials } from "./denials.js";
import type { RunHome } from "./home/home.js";

export interface Feature {
  /** Undefined if it has no part in this run. What it learns between its hooks lives in their closure. */
  hooksFor(spec: RunSpec): Hooks | undefined;
  /** Its rows in the table of what lies in `stateDir`. */
  stores?(): Promise<Kind[]>;
  /** The schemas of its files under `profiles/`, by name. */
  profiles?(): Promise<Record<string, z.ZodMiniType>>;
}

/** In the order in which they are called, with those of the plan after `enter`. */
export interface Hooks extends PlanHooks {
  /** Gives the run a workspace in place of the user's. */
  enter?(run: Run): Promise<CheckoutRoots>;
  /** Readies the disk and the command. If it throws, nothing runs. */
  prepare?(run: PlannedRun): Promise<Prepared>;
  /** For work that can be done while the keeper builds its rules. The command starts after it. */
  start?(): void;
  /** Called after the run's last process has ended, with the broker's record. If it throws, the report has a warning. */
  finish?(writes: WriteRecord): Promise<Finished>;
  /** Called with the signed report, before the run's directories go. If it throws, the run's result rejects. */
  collect?(ended: EndedRun): Promise<void>;
}

export interface PlannedRun extends Run, CommandToPrepare {
  policy: Policy;
  /** Closed to the command. The broker can open a file from here in another's place. */
  privateDirectory: string;
  denials: Denials;
  /** Takes the links and files that the run's HOME is to have. They are made after the last hook. */
  home: RunHome;
  /** What the run has been given since its start. It grows while the run lasts. */
  allowed: readonly Allowance[];
  proxy: Proxy | undefined;
  /** Lets the run connect to a Unix socket on which the supervisor listens already. It needs `unixSockets: "own"`. */
  reachSocket(path: string): void;
}

export interface Prepared extends CommandChanges {
  answerers?: FeatureAnswerers;
  /** Closed files at whose opening the broker is to ask for a stand-in. It asks about dotenv files by itself. */
  standInPaths?: string[];
  /** Called with secrets that have appeared since the start, before git looks for files to add. */
  onNewSecrets?(paths: string[]): void;
  /** A run has one record, so only one hook may ask for it. Without a broker, no file is made. */
  writeRecord?: WriteRecordRequest;
}

/** One that gives undefined leaves the question to the next feature. If none answers, the answer is no. */
export type FeatureAnswerers = {
  [Asked in Topic]?: (subject: Subjects[Asked], asker: Asker) => Promise<Reply | undefined>;
};

export interface Finished {
  /** Goes into the report. */
  report?: Partial<Pick<Report, "changes" | "patchDigest">>;
  warnings?: Warning[];
  written?: Written | undefined;
  /** Whether it is proven that the run left this file as it was. */
  isUnchanged?: ((path: string) => boolean) | undefined;
}

/** What vets a run's writes to protected files, and looks for what it planted. It is no feature: no run goes without it. */
export type Guard = (run: PlannedRun) => GuardedRun;

export interface GuardedRun {
  /** No feature is asked about these topics. */
  answerers: Answerers;
  /** Called just before the command starts. If it throws, nothing runs. */
  begin(at: Date): Promise<void>;
  /** Called as soon as the run's last process has ended, before any feature looks at the disk. */
  finishWrites(): Promise<Warning[]>;
  /** Called after the features have finished. It never rejects. */
  inspect(ended: { session: Session } & Pick<Finished, "isUnchanged">): Promise<Findings>;
}

export type Findings = Pick<Report, "planted" | "plantedReasons" | "warnings">;

/** The hooks of those features that have a part in this run. */
export function hooksOf(features: Feature[], spec: RunSpec): Hooks[] {
  return features.flatMap((feature) => feature.hooksFor(spec) ?? []);
}
