import { chmodSync, statSync } from "node:fs";
import { nameOf } from "../../core/base/paths.js";
import { writeState } from "../../core/state/state-files.js";
import { resolveLimits } from "../../core/config/limits.js";
import type { Tokens } from "../../core/contract/codex.js";
import type { TurnReply, TurnRequest } from "../../core/contract/conversation.js";
import type { RunRequest, StartRun } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { asDiskError } from "../shared/disk.js";
import { readSchema, type AnswerSchema } from "./answer-schema.js";
import type { Adapter } from "../turn/adapter.js";
import { findSessionFile, placeSessionFile } from "../turn/session-file.js";
import { errorOf, type Answered } from "../turn/turn.js";
import { listChanged } from "../turn/workspace.js";
import { planFiles, type TurnFiles } from "./files.js";
import { checkTurnRequest } from "./request.js";
import { readMemory, saveMemory, useTerms, type Memory, type Stored, type Terms } from "./store.js";

export interface Talk {
  settings: Settings;
  start: StartRun;
  stored: Stored;
  adapter: Adapter;
}

export interface TurnPlan {
  request: TurnRequest;
  schema: AnswerSchema | undefined;
}

interface State extends Talk, TurnPlan {
  terms: Terms;
  memory: Memory | undefined;
  files: TurnFiles;
}

/** Refuses a faulty request before it waits for its turn. */
export function planTurn(settings: Settings, request: TurnRequest): TurnPlan {
  checkTurnRequest(request);
  resolveLimits(settings, request.limits);
  return { request: { ...request }, schema: request.schema === undefined ? undefined : readSchema(request.schema) };
}

/** One caged run in a fresh HOME that holds the session so far. The caller holds the conversation's lock. */
export async function takeTurn(talk: Talk, plan: TurnPlan): Promise<TurnReply> {
  const { settings, stored, adapter } = talk;
  const { prompt, signal, limits, onEvent } = plan.request;
  const terms = useTerms(stored);
  adapter.check(settings);
  const files = await planFiles(settings, plan.request.files, terms.checkout !== undefined);
  const state: State = { ...talk, ...plan, terms, files, memory: await readMemory(stored) };
  const question = {
    settings,
    prompt: [prompt, files.announcement, plan.schema?.instruction].filter(Boolean).join("\n\n"),
    model: terms.model,
    sessionId: state.memory?.sessionId,
    options: { signal, limits },
    onEvent,
    reply: (answered: Answered) => reply(state, answered),
  };
  return adapter.answer(question, (run) => talk.start(inConversation(state, run)));
}

function inConversation(
  { settings, stored, adapter, request, terms, memory, files }: State,
  run: RunRequest,
): RunRequest {
  const hasOwnWorkspace = terms.checkout === undefined && settings.traits.runsTools;
  // The last turn may have locked itself out. It cannot have replaced this directory, whose parent is closed to it.
  if (hasOwnWorkspace) chmodSync(stored.work, statSync(stored.work).mode | 0o700);
  return {
    ...run,
    label: request.label ?? terms.label,
    checkout: terms.checkout === undefined ? undefined : { id: terms.checkout },
    keptWorkspace: hasOwnWorkspace ? stored.work : undefined,
    freshHome: true,
    async prepare(directories, ...more) {
      try {
        writeState(stored.lastRun, nameOf(directories.root).replace("run-", ""));
        const env = await files.deliver(directories);
        if (memory) await placeSessionFile(adapter, directories, memory);
        const prepared = await run.prepare?.(directories, ...more);
        return { ...prepared, env: { ...prepared?.env, ...env } };
      } catch (error) {
        throw asDiskError(error, directories.root);
      }
    },
  };
}

/** An answer that does not fit its schema is remembered too, so that the next turn can ask for a better one. */
async function reply({ stored, adapter, memory, schema }: State, answered: Answered): Promise<TurnReply> {
  const { answer, directories, remains } = answered;
  const { report, transcript, redactor } = remains;
  const session = await findSessionFile(adapter, directories, transcript.sessionId);
  if ("code" in session) throw errorOf(session, report);
  await saveMemory(stored, { ...session, tokens: answered.tokens });
  useTerms(stored);

  const read = (await schema?.read(answer, redactor)) ?? { value: undefined };
  if ("code" in read) throw errorOf(read, report);
  const tokens = adapter.countsWholeSession && memory ? since(memory.tokens, answered.tokens) : answered.tokens;
  const listing = await listChanged(directories);
  return {
    answer,
    ...read,
    toolCalls: transcript.tools.size,
    tokens,
    redactions: redactor.count(),
    ...listing,
    report,
  };
}

function since(before: Tokens, now: Tokens): Tokens {
  const grown = (name: keyof Tokens): number => Math.max(0, now[name] - before[name]);
  return {
    input: grown("input"),
    cachedInput: grown("cachedInput"),
    output: grown("output"),
    reasoning: grown("reasoning"),
  };
}
