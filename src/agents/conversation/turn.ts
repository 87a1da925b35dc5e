import { chmodSync, statSync } from "node:fs";
import { resolveLimits } from "../../core/config/limits.js";
import type { TurnEvent, TurnReply, TurnRequest } from "../../core/contract/conversation.js";
import type { RunRequest, StartRun } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { asDiskError } from "../shared/disk.js";
import { withVariables } from "../shared/endpoint.js";
import type { Turn } from "../turn/agent.js";
import { checkAttachments, type Delivery } from "../turn/attachments.js";
import { errorOf } from "../turn/failure.js";
import { runTurn, type TurnResult } from "../turn/turn.js";
import type { Adapter } from "./adapter.js";
import { readSchema, type AnswerSchema } from "./answer-schema.js";
import { checkTurnRequest } from "./request.js";
import type { StoredConversation, Terms } from "./store.js";

interface OpenConversation {
  settings: Settings;
  start: StartRun;
  stored: StoredConversation;
  adapter: Adapter;
}

interface TurnPlan {
  request: TurnRequest;
  schema: AnswerSchema | undefined;
}

/** Refuses a faulty request before it waits for its turn. */
export function planTurn(settings: Settings, request: TurnRequest): TurnPlan {
  checkTurnRequest(request);
  resolveLimits(settings, request.limits);
  return { request: { ...request }, schema: request.schema === undefined ? undefined : readSchema(request.schema) };
}

/** One caged run in a fresh HOME that holds the session so far. The caller holds the conversation's lock. */
export async function takeTurn(conversation: OpenConversation, { request, schema }: TurnPlan): Promise<TurnReply> {
  const { stored, adapter } = conversation;
  const settings = withVariables(conversation.settings, request.env);
  const terms = stored.useTerms();
  await adapter.check(settings);
  const previous = stored.readMemory();
  // In `project` too, the workspace is not the user's own.
  const profile = settings.traits.runsTools ? "tools" : settings.profile;
  const attachments = await checkAttachments({ ...settings, profile }, request.files);
  const turn: Turn<TurnEvent> = {
    settings,
    prompt: [request.prompt, announce(attachments, terms), schema?.instruction].filter(Boolean).join("\n\n"),
    model: terms.model,
    systemPrompt: terms.systemPrompt,
    attachments,
    session: { previous },
    options: {
      signal: request.signal,
      limits: request.limits,
      env: request.env,
      patchDigest: request.patchDigest,
      onDenial: request.onDenial,
      onWait: request.onWait,
      onWarning: request.onWarning,
      label: request.label ?? terms.label,
      ...workspaceOf(conversation, terms),
      // probe turn-has-fresh-home: false
      freshHome: true,
    },
    onEvent: request.onEvent,
    onTokens: (tokens) => request.onEvent?.({ type: "tokens", tokens }),
    countedBefore: adapter.countsWholeSession ? previous?.tokens : undefined,
    onRun: (id) => stored.saveLastRun(id),
  };
  const result = await runTurn(adapter, turn, conversation.start);
  // An answer that does not fit its schema is remembered too, so that the next turn can ask for a better one.
  remember(stored, result);

  const { answer, toolCalls, tokens, files, filesComplete, report } = result.reply;
  const read = (await schema?.read(answer, result.redactor)) ?? { value: undefined };
  if ("code" in read) throw errorOf(read, report, tokens);
  return { answer, ...read, toolCalls, tokens, redactions: result.redactor.count(), files, filesComplete, report };
}

function announce(attachments: Delivery[], { checkout }: Terms): string | undefined {
  if (attachments.length === 0) return undefined;
  const place = checkout ? "the directory that $RUNCAGE_FILES names, for this turn only" : "the working directory";
  return `I attached these files, which are in ${place}: ${JSON.stringify(attachments.map(({ name }) => name))}`;
}

function workspaceOf(
  { settings, stored }: OpenConversation,
  { checkout }: Terms,
): Pick<RunRequest, "checkout" | "keptWorkspace"> {
  if (checkout !== undefined) return { checkout: { id: checkout } };
  if (!settings.traits.runsTools) return {};
  // The last turn may have locked itself out. It cannot have replaced this directory, whose parent is closed to it.
  chmodSync(stored.work, statSync(stored.work).mode | 0o700);
  return { keptWorkspace: stored.work };
}

function remember(stored: StoredConversation, { session, counted, reply }: TurnResult): void {
  try {
    if (session) stored.saveMemory({ ...session, tokens: counted });
    stored.useTerms();
  } catch (error) {
    throw asDiskError(error, stored.directory, {
      started: true,
      reason: "other",
      report: reply.report,
      tokens: reply.tokens,
    });
  }
}
