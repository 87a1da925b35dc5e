import { readFileSync } from "node:fs";
import { getPriority } from "node:os";
import type { Stdio } from "../contract/run.js";
import type { HelperBinary } from "../helper/binary.js";
import { Session } from "../helper/session.js";

/** What a helper inherits from outside this process, such as its cgroup and limits, is never older than this. */
const WAIT_MS = 2000;
/** What it inherits that this process can change. */
const INHERITED = /^(?:Umask|Uid|Gid|Groups):.*/gm;

interface Waiting {
  session: Session;
  circumstances: string;
  timer: NodeJS.Timeout;
}

/**
 * Starts the helpers of one cage. A spawn is a tenth of a short run, so where runs follow each other closely, the next
 * one's is made while a command runs. Until its run begins, such a helper has looked at nothing on the disk.
 */
export class Helpers {
  #waiting: Waiting | undefined;
  #started = 0;
  #leaving: Promise<unknown> = Promise.resolve();

  constructor(private readonly binary: HelperBinary) {}

  start(stdio: Stdio[], onTerminal: boolean): Session {
    this.#started++;
    const waiting = this.#waiting;
    if (!waiting?.session.alive || waiting.circumstances !== this.#circumstances(stdio)) {
      this.#dismiss();
      return new Session(this.binary, stdio, onTerminal);
    }
    clearTimeout(waiting.timer);
    this.#waiting = undefined;
    waiting.session.keepProcessAlive(true);
    return waiting.session;
  }

  /** For another run like this one. A cage's first run may be its only one. */
  startAhead(stdio: Stdio[]): void {
    if (this.#waiting || this.#started < 2 || !stdio.every((each) => each === "pipe" || each === "ignore")) return;
    try {
      const circumstances = this.#circumstances(stdio);
      const session = new Session(this.binary, stdio);
      session.keepProcessAlive(false);
      this.#waiting = { session, circumstances, timer: setTimeout(() => this.#dismiss(), WAIT_MS).unref() };
    } catch {
      // The next run meets the same failure, and reports it.
    }
  }

  async close(): Promise<void> {
    this.#dismiss();
    await this.#leaving;
  }

  #dismiss(): void {
    if (!this.#waiting) return;
    const { session, timer } = this.#waiting;
    this.#waiting = undefined;
    clearTimeout(timer);
    session.keepProcessAlive(true);
    this.#leaving = Promise.allSettled([this.#leaving, session.close()]).then(() => {});
  }

  #circumstances(stdio: Stdio[]): string {
    const inherited = readFileSync("/proc/self/status", "latin1").match(INHERITED);
    return JSON.stringify([stdio.map(String), this.binary.verify(), getPriority(), inherited]);
  }
}
