import type { ConfigOrigin } from "./config.js";
import type { Problem, Warning } from "./errors.js";
import type { ProfileName } from "./settings.js";

export interface CheckOptions extends ConfigOrigin {
  /** Leaves out what this machine can enforce, and the workspace around the current directory. */
  configOnly?: boolean;
}

export interface CheckResult {
  ok: boolean;
  problems: Problem[];
  warnings: (Warning & Pick<Problem, "position">)[];
  /** A service may run with others, and then get another answer. */
  checkedWith: { user: string; home: string; path: string; configFile: string | null };
}

export interface ProbeOptions extends ConfigOrigin {
  /** Rejects with `CANCELLED`, after the decoys are gone. */
  signal?: AbortSignal;
}

export type CanaryName = "secret" | "environment" | "write" | "hook" | "network" | "memory" | "survivor";

export interface CanaryResult {
  name: CanaryName;
  /** What it tries. */
  attempt: string;
  /** `inconclusive`: it did not start in the cage, or failed uncaged too. */
  status: "held" | "escaped" | "inconclusive";
  /** Whether it succeeded uncaged. */
  control: boolean;
  detail: string;
}

export interface SelftestResult {
  /** Every canary was held. */
  ok: boolean;
  profile: ProfileName;
  canaries: CanaryResult[];
}

export interface Guarantee {
  name: string;
  status: "enforced" | "degraded" | "missing";
  detail: string;
  /** What mends it, if it is not enforced. */
  remedy?: string;
}

export interface Diagnosis extends CheckResult {
  guarantees: Guarantee[];
}
