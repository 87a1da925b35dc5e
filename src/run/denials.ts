import type { Warning } from "../base/errors.js";
import type { ExplainedDenial } from "../contract/report.js";
import type { Network } from "../contract/settings.js";
import type { BrokerDenial } from "../helper/ending.js";
import type { Policy } from "../policy/policy.js";
import { explainDenials } from "../policy/remedy.js";

/** More than the broker and the proxy list between them. */
const MOST_HEARD = 1000;

/** The one way that a run's denials take, whether the broker or the proxy refused: live, and into the report. */
export class Denials {
  readonly warnings: Warning[] = [];
  readonly #heard = new Set<string>();

  constructor(
    private readonly policy: Pick<Policy, "site" | "holes">,
    private readonly network: Network,
    private readonly listener: ((denial: ExplainedDenial) => void) | undefined,
  ) {}

  /** Tells the listener of the first refusal of each operation on each target. */
  readonly hear = (denial: BrokerDenial): void => {
    const key = `${denial.operation} ${denial.target}`;
    if (!this.listener || this.#heard.has(key) || this.#heard.size >= MOST_HEARD) return;
    this.#heard.add(key);
    try {
      for (const explained of this.explain([denial])) this.listener(explained);
    } catch (error) {
      const message = `onDenial threw, and may have missed a denial that this report lists: ${String(error)}`;
      this.warnings[0] ??= { code: "LISTENER_FAILED", message };
    }
  };

  explain(denials: BrokerDenial[]): ExplainedDenial[] {
    return explainDenials(denials, this.policy, this.network);
  }
}
