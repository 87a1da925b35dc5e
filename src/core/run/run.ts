import type { Report } from "../contract/report.js";
import type { RunRequest } from "../contract/run.js";
import { readWriteRecord, type WriteRecord } from "../helper/write-record.js";
import { noteWrittenValues } from "../policy/judge/after-run.js";
import type { CageContext } from "./context.js";
import { asCageError } from "./failures.js";
import { compile } from "./compile.js";
import { finish } from "./finish.js";
import { resolve } from "./resolve.js";
import { sign } from "./sign.js";
import { start, type Started } from "./start.js";
import { survey } from "./survey.js";
import { wait } from "./wait.js";

/**
 * One run, from the request to its signed report. Each step reads what the earlier ones returned, and registers with
 * `run.cleanUp` what it would leave behind. If this rejects before `onStarted`, nothing has run and nothing is left.
 */
export async function performRun(
  context: CageContext,
  request: RunRequest,
  signal: AbortSignal,
  onStarted: (started: Started) => void,
): Promise<Report> {
  const { busy } = context;
  const run = await resolve(context, request, signal);
  const beganMs = Date.now();
  let started: Started | undefined;
  try {
    const surveyed = await busy.during(() => survey(run), signal);
    const compiled = await compile(run, surveyed);
    started = await start(run, surveyed, compiled);
    onStarted(started);
    const ended = await wait(run, surveyed, compiled, started);
    const record = compiled.launch.broker?.writeRecord;
    const writes: WriteRecord = record ? readWriteRecord(record.file) : { whole: false, paths: new Map() };
    await noteWrittenValues(surveyed.planned.policy, writes, beganMs);
    const finished = await finish(run, writes);
    const findings = await busy.during(() =>
      compiled.guarded.inspect({ session: surveyed.helper.living, isUnchanged: finished.isUnchanged }),
    );
    const steps = { surveyed, compiled, started, ended, finished, findings };
    const report = await busy.during(() => sign(run, steps));
    const { directories } = surveyed.places;
    for (const hooks of run.hooks) await hooks.collect?.({ directories, report, written: finished.written });
    return report;
  } catch (error) {
    if (started) throw error;
    const failure = asCageError(signal.aborted ? signal.reason : error);
    await run.cleanUp.afterFailedStart(failure);
    throw failure;
  } finally {
    if (started) await run.cleanUp.afterEnd();
  }
}
