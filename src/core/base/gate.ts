/** Lets a limited number of holders in at a time, in order of arrival. */
export class Gate {
  readonly #waiting = new Set<() => void>();
  #free: number;

  constructor(width: number) {
    this.#free = width;
  }

  get full(): boolean {
    return this.#free === 0;
  }

  get waiting(): number {
    return this.#waiting.size;
  }

  /** Resolves with the function that leaves, which may be called more than once. Rejects with the signal's reason. */
  async enter(signal?: AbortSignal): Promise<() => void> {
    signal?.throwIfAborted();
    if (this.full) await this.#wait(signal);
    else this.#free--;
    let left = false;
    return () => {
      if (!left) this.#admitNext();
      left = true;
    };
  }

  /** Does the work inside. */
  async during<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const leave = await this.enter(signal);
    try {
      return await work();
    } finally {
      leave();
    }
  }

  /** Enters for the rest of this turn of the event loop. */
  async pass(): Promise<void> {
    setImmediate(await this.enter());
  }

  #wait(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const abort = (): void => {
        this.#waiting.delete(admit);
        reject(signal?.reason as Error);
      };
      const admit = (): void => {
        signal?.removeEventListener("abort", abort);
        // In a turn of its own, so that a long line does not pass in one stall of the event loop.
        setImmediate(resolve);
      };
      this.#waiting.add(admit);
      signal?.addEventListener("abort", abort, { once: true });
    });
  }

  #admitNext(): void {
    const [next] = this.#waiting;
    if (next) {
      this.#waiting.delete(next);
      next();
    } else {
      this.#free++;
    }
  }
}
