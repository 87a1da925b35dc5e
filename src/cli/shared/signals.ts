import { constants } from "node:os";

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
