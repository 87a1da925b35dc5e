import { Readable } from "node:stream";
import { CageError } from "../../core/contract/errors.js";
import type { Report } from "../../core/contract/report.js";
import type { LiveRun, RunDirectories, RunRequest, StartRun, Written } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { asDiskError, diskFull, isDiskFull } from "../shared/disk.js";
import { createRedactor } from "../../core/secrets/redact.js";
import type { Failure } from "./failure.js";
import { followEvents } from "./follow.js";
import { readOutput } from "./lines.js";
import type { Dialect } from "./transcript.js";
import type { Answer, Remains, Verdict } from "./verdict.js";

/** One caged run of an agent, as its adapter shapes it. */
export interface Turn<Event, Reply> {
  settings: Settings;
  run: RunRequest;
  dialect: Dialect<Event>;
  onEvent: ((event: Event) => unknown) | undefined;
  /** To redact, besides the placeholders of the run's keys. */
  credentials: string[];
  /** These two are called before the run's directories go. */
  judge(remains: Remains, directories: RunDirectories): Verdict | Promise<Verdict>;
  reply: Replier<Reply>;
}

/** A turn whose answer passed every check. */
export interface Answered extends Answer {
  remains: Remains;
  directories: RunDirectories;
  written: Written | undefined;
}

export type Replier<Reply> = (answered: Answered) => Promise<Reply>;

export type Attempt<Reply> = { reply: Reply } | { error: CageError; toolCalls: number };

type Heard = Omit<Remains, "report">;

const STDERR_BYTES = 64 * 1024;
const OUT_OF_SPACE = /\(os error (28|122)\)|database or disk is full|\bENOSPC\b/;

/** Rejects only if the cage itself refused or failed, or `reply` does. */
export async function performTurn<Event, Reply>(turn: Turn<Event, Reply>, start: StartRun): Promise<Attempt<Reply>> {
  const credentials = [...turn.credentials];
  let hear: (heard: Promise<Heard>) => void = () => {};
  const heard = new Promise<Heard>((resolve) => (hear = resolve));
  let attempt: Attempt<Reply> | undefined;
  const live = await start({
    ...turn.run,
    async prepare(directories, apis, ...more) {
      credentials.push(...apis.map(({ placeholder }) => placeholder));
      return (await turn.run.prepare?.(directories, apis, ...more)) ?? {};
    },
    async collect(directories, report, written) {
      try {
        await turn.run.collect?.(directories, report, written);
        attempt = await conclude(turn, { ...(await heard), report }, directories, written);
      } catch (error) {
        throw asDiskError(error, turn.settings.workspaceRoot, { started: true, reason: "other", report });
      }
    },
  });
  hear(listen(turn, live, credentials));
  const report = await live.result;
  if (attempt) return attempt;
  const message = "The run ended, but its directory could not be examined. Try again.";
  throw new CageError("AGENT_FAILED", message, { started: true, reason: "other", report });
}

export function errorOf({ code, message, ...details }: Failure, report: Report): CageError {
  return new CageError(code, message, { ...details, started: true, report });
}

async function listen<Event>(turn: Turn<Event, unknown>, live: LiveRun, credentials: string[]): Promise<Heard> {
  const redactor = createRedactor(credentials);
  const [followed, stderr] = await Promise.all([
    followEvents(live.stdout ?? Readable.from([]), {
      dialect: turn.dialect,
      toolsAllowed: turn.settings.traits.runsTools,
      redactor,
      onEvent: turn.onEvent,
      // A failure to stop comes out of `live.result`.
      stop: () => void live.stop().catch(() => {}),
    }),
    readOutput(live.stderr, STDERR_BYTES).catch(() => ""),
  ]);
  return { ...followed, stderr, redactor };
}

async function conclude<Event, Reply>(
  turn: Turn<Event, Reply>,
  remains: Remains,
  directories: RunDirectories,
  written: Written | undefined,
): Promise<Attempt<Reply>> {
  const { report, transcript, stderr } = remains;
  const verdict = await turn.judge(remains, directories);
  if (!("code" in verdict)) return { reply: await turn.reply({ ...verdict, remains, directories, written }) };
  const full = verdict.reason === "other" && (OUT_OF_SPACE.test(stderr) || isDiskFull(directories.root));
  const error = full ? diskFull(turn.settings.workspaceRoot, { started: true, report }) : errorOf(verdict, report);
  return { error, toolCalls: transcript.tools.size };
}
