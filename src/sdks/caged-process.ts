import { EventEmitter } from "node:events";
import { PassThrough } from "node:stream";
import type { Report } from "../core/contract/report.js";
import type { LiveRun } from "../core/contract/run.js";
import { cageEnding } from "./caged.js";

interface Listeners {
  signal: AbortSignal;
  onStderr: (text: string) => unknown;
  onReport: (report: Report) => void;
}

/** A run in the shape of a child process. The SDK wants one at once, so its streams are joined to the run's later. */
export class CagedProcess extends EventEmitter {
  readonly stdin: PassThrough = new PassThrough();
  readonly stdout: PassThrough = new PassThrough();
  killed = false;
  exitCode: number | null = null;
  signalCode: NodeJS.Signals | null = null;
  readonly #stop = new AbortController();

  constructor(listeners: Listeners, start: (stop: AbortSignal) => Promise<LiveRun>) {
    super();
    listeners.signal.addEventListener("abort", () => this.kill(), { once: true });
    if (listeners.signal.aborted) this.kill();
    void this.#live(listeners, start);
  }

  /** Whatever the signal, the whole run ends. */
  kill(): boolean {
    this.killed = true;
    this.#stop.abort();
    return true;
  }

  async #live({ onStderr, onReport }: Listeners, start: (stop: AbortSignal) => Promise<LiveRun>): Promise<void> {
    let run: LiveRun | undefined;
    try {
      run = await start(this.#stop.signal);
      // A command that has closed its input shows that by how it ends.
      if (run.stdin) this.stdin.pipe(run.stdin.on("error", () => {}));
      run.stdout?.pipe(this.stdout, { end: false });
      run.stderr?.setEncoding("utf8").on("data", onStderr);
      const report = await run.result;
      onReport(report);
      const ending = cageEnding("Claude Code", report);
      if (ending) throw ending;
      this.exitCode = report.exitCode;
      if (report.exitCode === null) this.signalCode = (report.signal ?? "SIGTERM") as NodeJS.Signals;
      this.emit("exit", this.exitCode, this.signalCode);
    } catch (error) {
      // No `exit` follows, as the SDK would then put a bare exit code in place of this error.
      this.exitCode = 1;
      this.emit("error", error);
    }
    // Only now, so that an SDK that reaches the end of the output knows why it ended.
    if (run?.stdout?.readable) run.stdout.once("close", () => this.stdout.end());
    else this.stdout.end();
  }
}
