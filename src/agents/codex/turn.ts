import { join } from "node:path";
import { Readable } from "node:stream";
import type { CodexReply, CodexRequest } from "../../contract/codex.js";
import { CageError } from "../../base/errors.js";
import type { Report } from "../../contract/report.js";
import type { LiveRun, RunDirectories, RunRequest, StartRun, Written } from "../../contract/run.js";
import type { Settings } from "../../contract/settings.js";
import { asDiskError, diskFull, isDiskFull } from "../disk.js";
import { createRedactor, type Redactor } from "../redact.js";
import { credentialsOf, type Access } from "./access.js";
import { deliver, refuseSecrets, type Delivery } from "./attachments.js";
import { checkPlace, codexPlaces, type Codex } from "./binary.js";
import { execArgs } from "./config.js";
import { followEvents, type Followed } from "./follow.js";
import { CODEX_HOME, furnishHome, modelRoute } from "./home.js";
import { readLastMessage } from "./last-message.js";
import { readOutput } from "./lines.js";
import { judge } from "./verdict.js";
import { keepWorkspace, listChanged, listWritten } from "./workspace.js";

/** A checked request, with all that is the same for each attempt. */
export interface Job {
  settings: Settings;
  request: CodexRequest;
  codex: Codex;
  args: string[];
  model: string | undefined;
  catalog: string | undefined;
  deliveries: Delivery[];
}

export type Attempt = { reply: CodexReply } | { error: CageError; toolCalls: number };

interface Heard extends Followed {
  stderr: string;
  redactor: Redactor;
}

const OUT = "out";
const LAST_MESSAGE = join(OUT, "last.txt");
const STDERR_BYTES = 64 * 1024;
const OUT_OF_SPACE = /\(os error (28|122)\)|database or disk is full/;

/** One caged `codex exec`. Rejects only if the cage itself refused or failed. */
export async function runTurn(job: Job, start: StartRun, access: Access): Promise<Attempt> {
  const { settings, request, codex } = job;
  const credentials = credentialsOf(settings, access);
  let attached = new Map<string, string>();
  let hear: (heard: Promise<Heard>) => void = () => {};
  const heard = new Promise<Heard>((resolve) => (hear = resolve));
  let attempt: Attempt | undefined;
  const caged: RunRequest = {
    argv: [codex.path],
    input: request.prompt,
    signal: request.signal,
    limits: request.limits,
    checkout: request.checkout,
    read: settings.profile === "text" ? [] : codex.installation,
    installed: codexPlaces(settings),
    directories: [CODEX_HOME, OUT],
    warnings: access.warnings,
    ...modelRoute(access),
    async prepare(directories, [api]) {
      // These two survey the disk, so they wait for the run's turn in the queue.
      checkPlace(settings, codex);
      await refuseSecrets(settings, job.deliveries);
      if (api) credentials.push(api.placeholder);
      attached = await deliver(job.deliveries, directories.workspace);
      try {
        const env = furnishHome(settings, directories, api, { ...job, access, attached: [...attached.keys()] });
        return { env, args: execArgs(settings.profile, join(directories.root, LAST_MESSAGE), job.args) };
      } catch (error) {
        throw asDiskError(error, settings.workspaceRoot);
      }
    },
    async collect(directories, report, written) {
      attempt = await conclude(job, directories, report, { ...(await heard), attached, written }).catch(
        (error: unknown) => {
          throw asDiskError(error, settings.workspaceRoot, { started: true, reason: "other", report });
        },
      );
    },
  };
  const live = await start(caged);
  hear(listen(job, live, createRedactor(credentials)));
  const report = await live.result;
  if (attempt) return attempt;
  const message = "The run ended, but its directory could not be examined. Try again.";
  throw new CageError("AGENT_FAILED", message, { started: true, reason: "other", report });
}

async function listen({ settings, request }: Job, live: LiveRun, redactor: Redactor): Promise<Heard> {
  const [followed, stderr] = await Promise.all([
    followEvents(live.stdout ?? Readable.from([]), {
      toolsAllowed: settings.profile !== "text",
      redactor,
      onEvent: request.onEvent,
      // A failure to stop comes out of `live.result`.
      stop: () => void live.stop().catch(() => {}),
    }),
    readOutput(live.stderr, STDERR_BYTES).catch(() => ""),
  ]);
  return { ...followed, stderr, redactor };
}

/** Examines what the run left, before its directories go. */
async function conclude(
  { settings, request }: Job,
  directories: RunDirectories,
  report: Report,
  heard: Heard & { attached: Map<string, string>; written: Written | undefined },
): Promise<Attempt> {
  const lastMessage = await readLastMessage(join(directories.root, LAST_MESSAGE));
  const verdict = judge({ ...heard, report, lastMessage }, heard.redactor);
  const toolCalls = heard.transcript.tools.size;
  if ("code" in verdict) {
    const { code, message, ...details } = verdict;
    const full = details.reason === "other" && (OUT_OF_SPACE.test(heard.stderr) || isDiskFull(directories.root));
    return {
      toolCalls,
      error: full
        ? diskFull(settings.workspaceRoot, { started: true, report })
        : new CageError(code, message, { ...details, started: true, report }),
    };
  }
  const isOwn = settings.profile !== "project" && !request.checkout;
  let listing = heard.written ?? { files: [], filesComplete: false };
  if (isOwn) listing = await listWritten(directories.workspace, heard.attached);
  if (request.checkout) listing = await listChanged(directories);
  let workspace: string | null = null;
  if (request.keepWorkspace) workspace = isOwn ? await keepWorkspace(directories, report.id) : directories.workspace;
  const redactions = heard.redactor.count();
  return { reply: { ...verdict, toolCalls, redactions, ...listing, workspace, report } };
}
