import type { LimitOutcome } from "../contract/report.js";

/** How the supervisor ends a run at a limit that the keeper does not watch. The first limit that is reached counts. */
export class LimitStop {
  /** The run has this outcome even if its command ends by itself before it is stopped. */
  outcome: LimitOutcome | undefined;
  /** Resolves when the run is to be stopped. */
  readonly due: Promise<LimitOutcome>;
  #stop: (outcome: LimitOutcome) => void = () => {};

  constructor() {
    this.due = new Promise((resolve) => {
      this.#stop = resolve;
    });
  }

  /** Ends the run: at once, or after what is under way has finished. */
  reached(outcome: LimitOutcome, underWay?: Promise<void>): void {
    this.outcome ??= outcome;
    const first = this.outcome;
    void Promise.resolve(underWay).then(() => this.#stop(first));
  }
}
