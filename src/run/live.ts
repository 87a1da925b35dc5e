import type { LiveRun, RunRequest } from "../contract/run.js";
import type { CageContext } from "./context.js";
import { finishRun } from "./finish.js";
import type { Started } from "./start.js";

/** How long a run that was cut short waits for a reader that has stopped reading. */
const FLUSH_GRACE_MS = 1000;

/** The handle on a started run. Aborting `control` stops it. */
export function superviseRun(
  context: CageContext,
  run: Started,
  request: RunRequest,
  control: AbortController,
): LiveRun {
  const { kept, streams, session } = run;
  const aborted = new Promise<void>((resolve) => {
    if (control.signal.aborted) resolve();
    control.signal.addEventListener("abort", () => resolve());
  });
  void aborted.then(() => kept.stop("cancelled"));
  if (request.input !== undefined) streams.onInputLost(() => kept.stop("stdin-failed"));

  let over = false;
  const result = finishRun(context, run, request).finally(() => (over = true));
  const flushed = result
    .then(
      ({ outcome }) => outcome,
      () => "lost",
    )
    .then(async (outcome) => {
      let timer: NodeJS.Timeout | undefined;
      const impatient = outcome === "timeout" || outcome === "cancelled" ? Promise.resolve() : aborted;
      const drained = session.drain().catch(() => {});
      await Promise.race([
        drained,
        impatient.then(() => new Promise((resolve) => (timer = setTimeout(resolve, FLUSH_GRACE_MS).unref()))),
      ]);
      clearTimeout(timer);
      await session.close();
    });
  return {
    id: run.id,
    stdin: streams.stdin,
    stdout: streams.stdout,
    stderr: streams.stderr,
    result,
    flushed,
    stop() {
      control.abort();
      return result;
    },
    interrupt: () => (over ? control.abort() : kept.interrupt()),
  };
}
