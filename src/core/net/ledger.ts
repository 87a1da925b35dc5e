import type { Denial, Report } from "../contract/report.js";
import { Refusal } from "./target.js";

const MAX_TARGETS = 256;
/** Stands for every allowed target beyond the first `MAX_TARGETS`. */
const OTHERS = "*";

/** One refusal: what was tried, on what, and the rule that stopped it. */
export type Refused = Pick<Denial, "operation" | "target" | "rule">;

export interface Listeners {
  /** Called for every refusal, repeats too, before the client is answered. */
  onDenial?: (refused: Refused) => void;
  /** The sentence that the client is told after the reason, in place of the proxy's own. */
  remedyFor?: (refused: Refused) => string | undefined;
}

/** What a run's proxy allowed and refused, in bounded memory. */
export class Ledger {
  readonly #denials = new Map<string, Refused & { count: number }>();
  readonly #connections = new Map<string, number>();
  readonly #listeners: Listeners;
  #dropped = false;

  constructor(listeners: Listeners = {}) {
    this.#listeners = listeners;
  }

  deny(refused: Refused): void {
    const key = `${refused.rule} ${refused.target}`;
    const known = this.#denials.get(key);
    if (known) known.count++;
    else if (this.#denials.size < MAX_TARGETS) this.#denials.set(key, { ...refused, count: 1 });
    else this.#dropped = true;
    try {
      this.#listeners.onDenial?.({ ...refused });
    } catch {
      // The refusal stands, and the report says that not every one was delivered.
      this.#dropped = true;
    }
  }

  /** Notes a refusal, and gives the 403 that tells the client why and what would lift it. */
  refuse(refused: Refused, reason: string, remedy: string): Refusal {
    this.deny(refused);
    return new Refusal(403, `${reason} ${this.#listeners.remedyFor?.(refused) ?? remedy} (${refused.rule})`);
  }

  allow(target: string): void {
    const key = this.#connections.has(target) || this.#connections.size < MAX_TARGETS ? target : OTHERS;
    this.#connections.set(key, (this.#connections.get(key) ?? 0) + 1);
  }

  denials(): (Refused & { count: number })[] {
    return [...this.#denials.values()].map((denial) => ({ ...denial }));
  }

  denialsDropped(): boolean {
    return this.#dropped;
  }

  connections(): Report["connections"] {
    return [...this.#connections].map(([target, count]) => ({ target, count }));
  }
}
