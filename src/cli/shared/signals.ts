import { constants } from "node:os";
import { messageOf } from "../../core/base/errors.js";
import { processStatus } from "../../core/base/processes.js";
import { print, STDERR } from "./output.js";

export interface Interruption {
  signal: AbortSignal;
  /** The signal that ended the work, if one did. */
  received?: NodeJS.Signals;
  /** Once set, it gets the signals in place of `signal`. */
  forward?: (name: NodeJS.Signals) => void;
}

/** Turns the signals that would end this process into an abort, so that a command can clean up first. */
export function catchSignals(): Interruption {
  const controller = new AbortController();
  const interruption: Interruption = { signal: controller.signal };
  for (const name of ["SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT"] as const) {
    process.on(name, () => {
      if (!controller.signal.aborted) interruption.received = name;
      if (interruption.forward) interruption.forward(name);
      else controller.abort();
    });
  }
  return interruption;
}

/** A shell's status for a death by this signal. Real-time signals have a number for a name. */
export function signalStatus(name: string): number {
  const known: number | undefined = constants.signals[name as NodeJS.Signals];
  return 128 + (known ?? Number(/\d+$/.exec(name)?.[0] ?? 0));
}

/**
 * Stops this process, which the shell waits for, and not its group: a caged program must not stop other processes.
 * A Ctrl-Z from the terminal stops this process too, which then hears of it only after `fg`, when it is old news.
 */
export function suspendJob(): void {
  stopBesideCommand().catch((error: unknown) => {
    print(STDERR, `runcage: the job cannot suspend itself: press Ctrl-Z if it hangs. ${messageOf(error)}`);
  });
}

async function stopBesideCommand(): Promise<void> {
  const { processTree } = await import("./process-tree.js");
  const descendantsOf = await processTree();
  const ours = descendantsOf(process.pid);
  if (ours.some(({ pid }) => processStatus(pid)?.state === "T")) process.kill(process.pid, "SIGTSTP");
}
