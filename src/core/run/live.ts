import { CageError, type Warning } from "../contract/errors.js";
import type { Report } from "../contract/report.js";
import type { LiveRun, RunRequest } from "../contract/run.js";
import type { Session } from "../helper/session.js";
import type { CageContext } from "./context.js";
import { performRun } from "./run.js";
import type { Started } from "./start.js";

/** How long a run that was cut short waits for a reader that has stopped reading. */
const FLUSH_GRACE_MS = 1000;

const KEEPER_GONE: Warning = {
  code: "OUTPUT_FAILED",
  message: "The keeper was killed before it had handed on the command's output, so the end of that may be missing.",
};

/** Begins a run, and resolves with the handle on it once its command has started. Aborting `control` stops it. */
export function startRun(context: CageContext, request: RunRequest, control: AbortController): Promise<LiveRun> {
  return new Promise((resolve, reject) => {
    const result: Promise<Report> = performRun(context, request, control.signal, (started) =>
      resolve(handleOn(started, result, control)),
    );
    result.catch(reject);
  });
}

function handleOn({ id, helper, command }: Started, result: Promise<Report>, control: AbortController): LiveRun {
  const { stdin, stdout, stderr } = helper.streams;
  let over = false;
  const flushed = result
    .catch(() => undefined)
    .then((report) => {
      over = true;
      return flush(helper.session, report, control.signal);
    });
  return {
    id,
    stdin,
    stdout,
    stderr,
    result,
    flushed,
    stop() {
      control.abort();
      return result;
    },
    interrupt: () => (over ? control.abort() : command.interrupt()),
  };
}

/** Rejects if output is lost after the report was signed, which then cannot say so. */
async function flush(session: Session, report: Report | undefined, signal: AbortSignal): Promise<void> {
  const outcome = report?.outcome ?? "lost";
  const impatient = new Promise<void>((resolve) => {
    if (signal.aborted || outcome === "timeout" || outcome === "cancelled") resolve();
    signal.addEventListener("abort", () => resolve());
  });
  let timer: NodeJS.Timeout | undefined;
  const givenUp = new Promise<undefined>((resolve) => {
    void impatient.then(() => {
      timer = setTimeout(() => resolve(undefined), FLUSH_GRACE_MS).unref();
    });
  });
  const lost = await Promise.race([session.drain().catch(() => KEEPER_GONE), givenUp]);
  clearTimeout(timer);
  await session.close();
  if (!lost || !report || outcome === "lost" || report.warnings.some(({ code }) => code === lost.code)) return;
  throw new CageError("OUTPUT_FAILED", lost.message, { started: true, reason: "other", report });
}
