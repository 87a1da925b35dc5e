import { Session } from "../helper/session.js";
import type { Places } from "../policy/places.js";
import { namePatterns } from "../policy/secret-names.js";
import { claim } from "./directories.js";
import type { Run } from "./context.js";
import { openStreams, type Streams } from "./streams.js";

/** The helper process of one run, which becomes its keeper, and another in its place if that one is killed. */
export class RunHelper {
  readonly session: Session;
  readonly streams: Streams;
  #replacement: Session | undefined;
  #removed: Promise<void> | undefined;

  constructor(private readonly run: Run) {
    this.session = new Session(run.context.helper, run.stdio, run.onTerminal);
    this.session.onLockWait = (lock) => this.#sayWait(lock);
    this.streams = openStreams(this.session, run.request.input);
    run.cleanUp.ifNotStarted(() => {
      this.streams.destroy();
      return this.session.close();
    });
    // The run's own session lasts until its output has been read.
    run.cleanUp.atEnd(() => this.#replacement?.close());
  }

  /** Before the command starts, cancelling closes the channel: the helper notices even deep in a walk, and cleans up. */
  async unlessCancelled<Result>(work: () => Promise<Result>): Promise<Result> {
    const { signal } = this.run;
    signal.throwIfAborted();
    const close = (): void => void this.session.close();
    signal.addEventListener("abort", close);
    try {
      return await Promise.race([work(), this.session.lost]);
    } finally {
      signal.removeEventListener("abort", close);
    }
  }

  /** For the work after the command. If no helper can be had, the dead one's failures end up in the report. */
  get living(): Session {
    if (this.session.alive) return this.session;
    try {
      this.#replacement ??= this.#replace();
      return this.#replacement;
    } catch {
      return this.session;
    }
  }

  /** Does it once, however often it is called. What cannot be removed now is swept by a later run. */
  removeDirectories({ claims }: Places): Promise<void> {
    const remove = async (session: Session): Promise<void> => {
      // A claim sweeps what the lost keeper held.
      if (session !== this.session) await claim(session, claims).catch(() => {});
      await session.release().catch(() => {});
    };
    this.#removed ??= remove(this.living);
    return this.#removed;
  }

  #replace(): Session {
    const { helper, data } = this.run.context;
    const session = new Session(helper);
    session.onLockWait = (lock) => this.#sayWait(lock);
    session.addNames(namePatterns(data));
    return session;
  }

  #sayWait(lock: string): void {
    this.run.request.onWait?.(
      `Waiting for up to a minute for ${lock}, which another program holds. \`lslocks\` names it.`,
    );
  }
}
