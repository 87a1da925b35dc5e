// The one path of a turn, for every agent, alone or in a conversation.
import type { CodexReply } from "../../core/contract/codex.js";
import { CageError } from "../../core/contract/errors.js";
import type { Report } from "../../core/contract/report.js";
import type { RequestHooks, RunDirectories, StartRun, Written } from "../../core/contract/run.js";
import { createRedactor, type Redactor } from "../../core/secrets/redact.js";
import { asDiskError, diskFull, isDiskFull } from "../shared/disk.js";
import { secretVariables } from "../shared/endpoint.js";
import type { Agent, Launch, Turn } from "./agent.js";
import { deliverAttachments, type Stamps } from "./attachments.js";
import { errorOf } from "./failure.js";
import { readAgentOutput, type AgentOutput } from "./output.js";
import { findSessionFile, placeSessionFile, type SessionFile } from "./session-file.js";
import type { FinishedTurn } from "./verdict.js";
import { keepWorkspace, listChanged, listWritten } from "./workspace.js";

export interface TurnResult {
  reply: CodexReply;
  /** What the next turn resumes, if the turn has a session. */
  session: SessionFile | undefined;
  /** Knows the run's credentials. */
  redactor: Redactor;
}

type Attempt = TurnResult | { error: CageError; toolCalls: number };

interface Job<Event> {
  agent: Agent<Event>;
  turn: Turn<Event>;
  launch: Launch;
}

/** What an ended run left on disk. */
interface Leftovers {
  directories: RunDirectories;
  attached: Stamps;
  written: Written | undefined;
}

const OUT_OF_SPACE = /\(os error (28|122)\)|database or disk is full|\bENOSPC\b/;

/** Runs the agent in a cage, and resolves only to an answer that passed every check. */
export async function runTurn<Event>(agent: Agent<Event>, turn: Turn<Event>, start: StartRun): Promise<TurnResult> {
  if (turn.options.signal?.aborted) {
    throw new CageError("CANCELLED", `The ${agent.title} run was cancelled before it started.`);
  }
  const launch = await agent.launch(turn, start);
  const first = await attempt({ agent, turn, launch }, start);
  if (!("error" in first)) return first;
  try {
    const next = await launch.retry?.(first.error, first.toolCalls);
    const last = next ? await attempt({ agent, turn, launch: next }, start) : first;
    if ("error" in last) throw last.error;
    return last;
  } catch (error) {
    if (!(error instanceof CageError) || error.started) throw error;
    // The second run was refused, but the first one did start.
    const { code, message, reason } = error;
    throw new CageError(code, message, { reason, started: true, report: first.error.report });
  }
}

/** One caged run. Rejects only if the cage itself refused or failed. */
async function attempt<Event>(job: Job<Event>, start: StartRun): Promise<Attempt> {
  const { agent, turn, launch } = job;
  const { settings } = turn;
  const keys = (launch.run.injections ?? []).map(({ key }) => key);
  const credentials = [...launch.credentials, ...keys, ...secretVariables(settings)];
  let attached: Stamps = new Map();
  let result: Attempt | undefined;
  const hooks: RequestHooks = {
    async prepare({ id, directories, apis }) {
      credentials.push(...apis.map(({ placeholder }) => placeholder));
      try {
        turn.onRun?.(id);
        const { stamps, env } = await deliverAttachments(settings, turn.attachments, directories, turn.options);
        attached = stamps;
        if (turn.session?.previous) await placeSessionFile(agent, directories, turn.session.previous);
        return { env };
      } catch (error) {
        throw asDiskError(error, settings.workspaceRoot);
      }
    },
    async collect({ directories, report, written }) {
      try {
        const finished = { ...(await output), report };
        result = await conclude(job, finished, { directories, attached, written });
      } catch (error) {
        throw asDiskError(error, settings.workspaceRoot, { started: true, reason: "other", report });
      }
    },
  };
  const starting = start({ ...launch.run, ...turn.options, hooks: [hooks, ...(launch.run.hooks ?? [])] });
  const output: Promise<AgentOutput> = starting.then((live) => {
    const { dialect, onEvent } = launch;
    // probe own-credentials-redacted: createRedactor([])
    const redactor = createRedactor(credentials);
    return readAgentOutput(live, { dialect, onEvent, redactor, toolsAllowed: settings.traits.runsTools });
  });
  const [report] = await Promise.all([starting.then((live) => live.result), output]);
  if (result) return result;
  const message = "The run ended, but its directory could not be examined. Try again.";
  throw new CageError("AGENT_FAILED", message, { started: true, reason: "other", report });
}

async function conclude<Event>(job: Job<Event>, finished: FinishedTurn, left: Leftovers): Promise<Attempt> {
  const { agent, turn, launch } = job;
  const { report, transcript, stderr, redactor } = finished;
  const { directories } = left;
  const toolCalls = transcript.tools.size;
  const verdict = await launch.judge(finished, directories);
  if ("code" in verdict) {
    const isFull = verdict.reason === "other" && (OUT_OF_SPACE.test(stderr) || isDiskFull(directories.root));
    const error = isFull ? diskFull(turn.settings.workspaceRoot, { started: true, report }) : errorOf(verdict, report);
    return { error, toolCalls };
  }
  const session = turn.session && (await findSessionFile(agent, directories, transcript.sessionId));
  if (session && "code" in session) return { error: errorOf(session, report), toolCalls };

  const files = await listFiles(turn, left, report);
  let workspace: string | null = null;
  if (turn.keepWorkspace) {
    workspace = hasFreshWorkspace(turn) ? await keepWorkspace(directories, report.id) : directories.workspace;
  }
  const reply = { ...verdict, toolCalls, redactions: redactor.count(), ...files, workspace, report };
  return { reply, session, redactor };
}

async function listFiles<Event>(turn: Turn<Event>, left: Leftovers, { startedAt }: Report): Promise<Written> {
  const { workspace } = left.directories;
  const { checkout, keptWorkspace } = turn.options;
  if (checkout || keptWorkspace) return listChanged(workspace, left.attached, Date.parse(startedAt));
  if (hasFreshWorkspace(turn)) return listWritten(workspace, left.attached);
  // The user's own workspace may be huge, so only snapshots say what changed there.
  return left.written ?? { files: [], filesComplete: false };
}

function hasFreshWorkspace<Event>({ settings, options }: Turn<Event>): boolean {
  return !settings.traits.usersWorkspace && !options.checkout && !options.keptWorkspace;
}
