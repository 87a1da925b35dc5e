import { Refusal } from "./target.js";

/** How long the requests that were within the limit may take to finish. They are paid for. */
const GRACE_MS = 3000;

/** Counts the requests to which one run's proxy adds a key, and refuses those past its limit. */
export class Meter {
  count = 0;
  readonly #underWay = new Set<Promise<void>>();
  #isSpent = false;

  /** `onSpent` is called at the first refusal. */
  constructor(
    private readonly limit: number = Infinity,
    private readonly onSpent?: (underWay: Promise<void>) => void,
  ) {}

  /** Nothing is awaited between the check and the count, so requests that come together cannot pass the limit. */
  async spend(send: () => Promise<void>): Promise<void> {
    // probe request-limit-holds: false
    if (this.count >= this.limit) throw this.#refuse();
    this.count += 1;
    const sending = send();
    this.#underWay.add(sending);
    await sending.finally(() => this.#underWay.delete(sending));
  }

  #refuse(): Refusal {
    if (!this.#isSpent) this.onSpent?.(this.#settled());
    this.#isSpent = true;
    return new Refusal(403, `The run has made the ${this.limit} requests that limits.requests allows, and is ended.`);
  }

  async #settled(): Promise<void> {
    const overdue = new Promise((resolve) => setTimeout(resolve, GRACE_MS).unref());
    await Promise.race([Promise.allSettled(this.#underWay), overdue]);
  }
}
