import type { Denial, Report } from "../contract/report.js";

const MAX_TARGETS = 256;
/** Stands for every allowed target beyond the first `MAX_TARGETS`. */
const OTHERS = "*";

/** What a run's proxy allowed and refused, in bounded memory. */
export class Ledger {
  readonly #denials = new Map<string, Denial>();
  readonly #connections = new Map<string, number>();
  #dropped = false;

  deny(target: string, rule: string): void {
    const key = `${rule} ${target}`;
    const known = this.#denials.get(key);
    if (known) known.count++;
    else if (this.#denials.size < MAX_TARGETS) this.#denials.set(key, { operation: "connect", target, rule, count: 1 });
    else this.#dropped = true;
  }

  allow(target: string): void {
    const key = this.#connections.has(target) || this.#connections.size < MAX_TARGETS ? target : OTHERS;
    this.#connections.set(key, (this.#connections.get(key) ?? 0) + 1);
  }

  denials(): Denial[] {
    return [...this.#denials.values()].map((denial) => ({ ...denial }));
  }

  denialsDropped(): boolean {
    return this.#dropped;
  }

  connections(): Report["connections"] {
    return [...this.#connections].map(([target, count]) => ({ target, count }));
  }
}
