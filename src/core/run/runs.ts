import { CageError } from "../contract/errors.js";
import type { LiveRun, RunRequest } from "../contract/run.js";
import { Gate } from "../base/gate.js";
import type { CageContext } from "./context.js";
import { startRun } from "./live.js";

/** The runs of one cage, from the queue until their helpers have gone. */
export class Runs {
  readonly #slots: Gate;
  readonly #active = new Map<AbortController, Promise<unknown>>();
  readonly #closing = new AbortController();

  constructor(private readonly context: CageContext) {
    this.#slots = new Gate(context.settings.maxConcurrent);
  }

  readonly start = async (request: RunRequest): Promise<LiveRun> => {
    this.#checkRoom();
    const control = new AbortController();
    const cancel = (): void =>
      control.abort(
        new CageError("CANCELLED", "The run was cancelled before it started.", { cause: request.signal?.reason }),
      );
    if (request.signal?.aborted) cancel();
    request.signal?.addEventListener("abort", cancel);
    const starting = this.#startInSlot(request, control);
    const gone = starting.then(({ flushed }) => flushed).catch(() => {});
    this.#active.set(control, gone);
    void gone.then(() => {
      this.#active.delete(control);
      request.signal?.removeEventListener("abort", cancel);
    });
    return starting;
  };

  /** Aborted, with `CAGE_CLOSED`, for whatever waits to start a run. */
  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  async close(): Promise<void> {
    this.#closing.abort(closedError());
    for (const control of this.#active.keys()) control.abort(closedError());
    await Promise.all(this.#active.values());
  }

  #checkRoom(): void {
    const { maxConcurrent, maxQueued } = this.context.settings;
    if (this.closed.aborted) throw closedError();
    if (!this.#slots.full || this.#slots.waiting < maxQueued) return;
    const remedy = "Try again later, or raise maxConcurrent or maxQueued.";
    throw new CageError("QUEUE_FULL", `${maxConcurrent} runs are under way and ${maxQueued} are waiting. ${remedy}`);
  }

  async #startInSlot(request: RunRequest, control: AbortController): Promise<LiveRun> {
    const leave = await this.#slots.enter(control.signal);
    try {
      const live = await startRun(this.context, request, control);
      live.result.then(leave, leave);
      return live;
    } catch (error) {
      leave();
      throw error;
    }
  }
}

function closedError(): CageError {
  return new CageError("CAGE_CLOSED", "The cage was closed before this run started. Create a new one.");
}
