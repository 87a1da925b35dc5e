import { processStatus } from "../base/processes.js";
import type { Warning } from "../contract/errors.js";
import type { LimitOutcome } from "../contract/report.js";
import { lostEnd, type BrokerDenial, type RunEnd } from "../helper/ending.js";
import { StepFailure } from "../helper/failure.js";
import type { Session } from "../helper/session.js";
import type { Compiled } from "./compile.js";

/** A command that has started. */
export interface Command {
  /** Resolves once every process has ended. */
  ended: Promise<RunEnd>;
  stop(reason: "cancelled" | "stdin-failed" | LimitOutcome): void;
  interrupt(): void;
}

const NUDGE_MS = 2000;
const NUDGES = 15;

/**
 * Hands the plan to the keeper, which builds its rules meanwhile. Only the returned function starts the command: it
 * resolves when that has started, and rejects if it never will.
 */
export function prepareKeeper(
  session: Session,
  { launch, scope, denials, answerers, arrivals }: Compiled,
  onSuspend?: () => void,
): () => Promise<Command> {
  const withoutSpares = new Set<string>();
  const leftovers: Warning[] = [];
  const refused: BrokerDenial[] = [];
  let onStarted = (): void => {};
  const started = new Promise<void>((resolve) => {
    onStarted = resolve;
  });
  const run = session.prepare(launch, {
    onStarted,
    onSuspended: (pid) => isStopped(pid) && onSuspend?.(),
    onNoSpares: (tree) => withoutSpares.add(tree),
    onKept: (path) => leftovers.push(keptFiles(path)),
    onNotMoved: (path) => leftovers.push(notMoved(path)),
    onLinkParted: (path) => leftovers.push(partedLink(path)),
    onDenial(denial) {
      refused.push(denial);
      denials.record(denial);
    },
    onUnlistedDenial: denials.record,
    onWritten: arrivals.noteWritten,
    answerers,
  });
  return async () => {
    const backstop = new Backstop(session);
    const ended = run().finally(() => backstop.disarm());
    if (launch.limits.timeout) backstop.arm(launch.limits.timeout);
    await Promise.race([started, ended]).catch((error: unknown) => {
      if (!(error instanceof StepFailure)) scope?.kill();
      throw error;
    });
    return {
      ended: ended
        .catch(() => lostEnd(refused))
        .then((end) => {
          if (!session.alive) scope?.kill();
          return { ...end, warnings: [...[...withoutSpares].map(noSpares), ...leftovers, ...end.warnings] };
        }),
      stop(reason) {
        if (backstop.arm(0)) session.stop(reason);
      },
      interrupt() {
        if (!backstop.done) session.interrupt();
      },
    };
  };
}

// Ctrl-Z stops the supervisor too, which then hears of it only after both have been continued.
function isStopped(pid: number): boolean {
  return processStatus(pid)?.state === "T";
}

function keptFiles(path: string): Warning {
  return {
    code: "FILES_KEPT",
    message: `A run moved files that it had not made to a place that is emptied when it ends. They were kept in ${path}: move them back, or delete them.`,
  };
}

function notMoved(path: string): Warning {
  return {
    code: "TMP_KEPT",
    message: `${path} stays where the run saved it, since it could not be moved into /tmp/runcage-${process.geteuid?.()}, which must be a directory of your own. No later run can use that name until you move or delete it.`,
  };
}

function partedLink(path: string): Warning {
  return {
    code: "HARD_LINK_PARTED",
    message: `${path} is now a copy, and no longer the same file as its other hard links. So is every file that the run changed and that had a hard link outside. Link it again if that matters.`,
  };
}

function noSpares(tree: string): Warning {
  const remedy = "Put stateDir on that file system, make the tree a git checkout, or build in $TMPDIR.";
  return {
    code: "NO_SPARES",
    message: `New programs at the top of ${tree} cannot be run, since runcage has no directory of its own on that mount. ${remedy}`,
  };
}

/** The keeper owns the deadline. If it is overdue, someone has stopped it: it is woken, and at last killed, whereupon the broker ends the run. */
class Backstop {
  done = false;
  #timer: NodeJS.Timeout | undefined;
  #due = Infinity;

  constructor(private readonly session: Session) {}

  /** False if the run has ended. */
  arm(delay: number): boolean {
    if (this.done || Date.now() + delay >= this.#due) return !this.done;
    this.#due = Date.now() + delay;
    this.#nudge(delay + NUDGE_MS, NUDGES);
    return true;
  }

  disarm(): void {
    this.done = true;
    clearTimeout(this.#timer);
  }

  #nudge(delay: number, left: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.session.child.kill(left > 0 ? "SIGCONT" : "SIGKILL");
      if (left > 0) this.#nudge(NUDGE_MS, left - 1);
    }, delay);
  }
}
