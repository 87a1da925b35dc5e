import { setMaxListeners } from "node:events";
import { Gate } from "../../core/base/gate.js";
import type {
  AgentName,
  Conversation,
  ConversationRequest,
  TurnReply,
  TurnRequest,
} from "../../core/contract/conversation.js";
import { CageError, hasCode } from "../../core/contract/errors.js";
import type { StartRun } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import type { HelperBinary } from "../../core/helper/binary.js";
import { statePath } from "../../core/state/kind.js";
import type { EndLease } from "../../core/state/lease.js";
import { own } from "../../core/state/owner.js";
import { enterCheckout } from "../../features/checkouts/enter.js";
import { StoredCheckout } from "../../features/checkouts/store.js";
import { asDiskError } from "../shared/disk.js";
import type { Adapter } from "./adapter.js";
import { checkConversationRequest } from "./request.js";
import { CONVERSATIONS, StoredConversation, type Terms } from "./store.js";
import { sweepOrphans } from "./sweep.js";
import { planTurn, takeTurn } from "./turn.js";

/** What a cage lends to its conversations. */
interface Host {
  settings: Settings;
  helper: HelperBinary;
  start: StartRun;
  /** Aborted when the cage closes. */
  closed: AbortSignal;
}

const ADAPTERS: Record<AgentName, () => Promise<{ ADAPTER: Adapter }>> = {
  codex: () => import("./codex.js"),
  claude: () => import("./claude.js"),
  gemini: () => import("./gemini.js"),
};

/** Starts a conversation, or opens one again. No agent runs until `send`. */
export async function openConversation(host: Host, request: ConversationRequest): Promise<Conversation> {
  checkConversationRequest(request);
  const { settings } = host;
  // Each turn listens to it.
  setMaxListeners(0, host.closed);
  return withCageErrors(settings, async () => {
    // Without a key or the agent, one that exists can still be disposed of.
    if ("id" in request) return handleFor(host, new StoredConversation(settings.stateDir, request.id));
    const { agent, model, checkout, label, systemPrompt, temporary } = request;
    const { ADAPTER: adapter } = await ADAPTERS[agent]();
    await adapter.check(settings);
    if (checkout) {
      const { leave } = await enterCheckout(settings, checkout.id, host.helper);
      leave();
    }
    if (temporary) await sweepOrphans(settings.stateDir, host.helper);
    const stored = StoredConversation.create(settings.stateDir, {
      agent,
      model,
      checkout: checkout?.id,
      label,
      systemPrompt,
    });
    return handleFor(host, stored, temporary ? await own(stored.directory, host.helper) : undefined);
  });
}

function handleFor(host: Host, stored: StoredConversation, release?: EndLease): Conversation {
  const { settings, helper } = host;
  const { stateDir } = settings;
  const terms = stored.useTerms();
  // The lock alone would not keep one handle's calls in their order.
  const queue = new Gate(1);
  const inOrder = <Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> =>
    queue.during(() => withCageErrors(settings, work), signal);
  const send = async (request: TurnRequest): Promise<TurnReply> => {
    const plan = planTurn(settings, request);
    return whileWanted(host, request.signal, (signal) =>
      inOrder(async () => {
        const { ADAPTER: adapter } = await ADAPTERS[terms.agent]();
        return stored.withLock({ helper, signal }, () => takeTurn({ ...host, stored, adapter }, plan));
      }, signal),
    );
  };
  const dispose = async (): Promise<void> => {
    try {
      await stored.withLock({ helper }, () => stored.remove());
    } catch (error) {
      if (!hasCode(error, "CONVERSATION_NOT_FOUND")) throw error;
      // An earlier removal may have been cut short.
      await stored.remove();
    }
  };
  return {
    id: stored.id,
    agent: terms.agent,
    model: terms.model,
    ...placeOf(stateDir, stored, terms),
    send: send as Conversation["send"],
    dispose: () => inOrder(dispose).then(release),
  };
}

function placeOf(
  stateDir: string,
  { work }: StoredConversation,
  { checkout }: Terms,
): Pick<Conversation, "workspace" | "checkout"> {
  if (checkout === undefined) return { workspace: work, checkout };
  return { workspace: new StoredCheckout(stateDir, checkout).work, checkout: { id: checkout } };
}

/** Gives `work` a signal for its waits, which the caller's own and the cage's end both abort. */
async function whileWanted<Result>(
  { closed }: Host,
  wanted: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const control = new AbortController();
  const cancelled = (): CageError =>
    new CageError("CANCELLED", "The turn was cancelled before it started.", { cause: wanted?.reason });
  const abort = (): void => control.abort(closed.aborted ? closed.reason : cancelled());
  for (const signal of [closed, wanted]) signal?.addEventListener("abort", abort);
  if (closed.aborted || wanted?.aborted) abort();
  try {
    return await work(control.signal);
  } finally {
    for (const signal of [closed, wanted]) signal?.removeEventListener("abort", abort);
  }
}

async function withCageErrors<Result>({ stateDir }: Settings, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw asDiskError(error, statePath(stateDir, CONVERSATIONS));
  }
}
