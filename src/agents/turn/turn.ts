// The one path of a turn, for every agent, alone or in a conversation.
import type { CodexReply, Tokens } from "../../core/contract/codex.js";
import { CageError, diskFull } from "../../core/contract/errors.js";
import type { Report } from "../../core/contract/report.js";
import type { RequestHooks, RunDirectories, StartRun, Written } from "../../core/contract/run.js";
import { isDiskFull } from "../../core/fs/room.js";
import { createRedactor, type Redactor } from "../../core/secrets/redact.js";
import { asDiskError } from "../shared/disk.js";
import { secretVariables } from "../shared/endpoint.js";
import type { Agent, Launch, Turn } from "./agent.js";
import { deliverAttachments, type Stamps } from "./attachments.js";
import { errorOf, waitedOnRateLimit, type Failure } from "./failure.js";
import { listenerFault, readAgentOutput, type AgentOutput } from "./output.js";
import { checkRequestLimit, withRequestsLeft } from "./request-limit.js";
import { findSessionFile, placeSessionFile, type SessionFile } from "./session-file.js";
import { Spending } from "./spending.js";
import { combine } from "./usage.js";
import type { FinishedTurn } from "./verdict.js";
import { keepWorkspace, listChanged, listWritten } from "./workspace.js";

export interface TurnResult {
  reply: CodexReply;
  /** As the agent counts: for some, from the start of the session. */
  counted: Tokens;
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
  spending: Spending;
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
  checkRequestLimit(agent.title, turn, launch);
  const spending = new Spending();
  try {
    return await attemptTwice({ agent, turn, launch, spending }, start);
  } catch (error) {
    throw error instanceof CageError && error.started ? spending.addTo(error) : error;
  }
}

async function attemptTwice<Event>(job: Job<Event>, start: StartRun): Promise<TurnResult> {
  const first = await attempt(job, start);
  if (!("error" in first)) return first;
  try {
    const launch = await job.launch.retry?.(first.error, first.toolCalls);
    const turn = withRequestsLeft(job.turn, first.error.report?.usage.requests ?? 0);
    const last = launch && turn ? await attempt({ ...job, turn, launch }, start) : first;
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
  const { agent, turn, launch, spending } = job;
  const { settings } = turn;
  const keys = (launch.run.injections ?? []).map(({ key }) => key);
  const credentials = [...launch.credentials, ...keys, ...secretVariables(settings)];
  let attached: Stamps = new Map();
  let result: Attempt | undefined;
  let fault: Failure | undefined;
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
        const { end } = finished.transcript;
        spending.conclude(end && "tokens" in end ? ofThisTurn(turn, end.tokens) : undefined);
        finished.fault ??= fault;
        result = await conclude(job, finished, { directories, attached, written });
      } catch (error) {
        throw asDiskError(error, settings.workspaceRoot, { started: true, reason: "other", report });
      }
    },
  };
  const starting = start({
    ...launch.run,
    ...turn.options,
    env: { ...turn.options.env, ...launch.run.env },
    watchReplies: spending.watch,
    hooks: [hooks, ...(launch.run.hooks ?? [])],
  });
  const tell = async (tokens: Tokens): Promise<unknown> => turn.onTokens?.(tokens);
  spending.onTokens = (tokens) => {
    tell(tokens).catch((cause: unknown) => {
      fault ??= listenerFault(cause);
      starting.then((live) => live.stop()).catch(() => {});
    });
  };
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
    const isWaiting = verdict.reason === "timeout" && job.spending.isWaiting();
    const failure = isWaiting ? waitedOnRateLimit(agent.title) : verdict;
    const error = isFull ? diskFull(turn.settings.workspaceRoot, { started: true, report }) : errorOf(failure, report);
    return { error, toolCalls };
  }
  const session = turn.session && (await findSessionFile(agent, directories, transcript.sessionId));
  if (session && "code" in session) return { error: errorOf(session, report), toolCalls };

  const files = await listFiles(turn, left, report);
  let workspace: string | null = null;
  if (turn.keepWorkspace) {
    workspace = hasFreshWorkspace(turn) ? await keepWorkspace(directories, report.id) : directories.workspace;
  }
  const tokens = ofThisTurn(turn, verdict.tokens);
  const reply = { ...verdict, tokens, toolCalls, redactions: redactor.count(), ...files, workspace, report };
  return { reply, counted: verdict.tokens, session, redactor };
}

function ofThisTurn<Event>({ countedBefore }: Turn<Event>, counted: Tokens): Tokens {
  return countedBefore ? combine(counted, countedBefore, (now, before) => Math.max(0, now - before)) : counted;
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
