import { checkOptions, FLAG, RUN_OPTIONS, type OptionTable } from "../../core/config/options.js";
import type { ConversationRequest, TurnRequest } from "../../core/contract/conversation.js";
import { CageError } from "../../core/contract/errors.js";
import { AGENT_NAMES } from "./store.js";

type NewRequest = Exclude<ConversationRequest, { id: string }>;

const USAGE = 'conversation() takes { agent: "codex" } for a new conversation, or { id } alone for one that exists.';
const LARGEST_SYSTEM_PROMPT = 64 * 1024;
const { signal, checkout, label, limits, env, patchDigest, onDenial: callback } = RUN_OPTIONS;

const NEW_OPTIONS: OptionTable<NewRequest> = {
  agent: null,
  model: null,
  checkout,
  label,
  systemPrompt: systemPromptFault,
  temporary: FLAG,
};
const TURN_OPTIONS: OptionTable<TurnRequest> = {
  prompt: null,
  schema: null,
  files: null,
  signal,
  onEvent: callback,
  onWait: callback,
  onWarning: callback,
  onDenial: callback,
  env,
  patchDigest,
  limits,
  label,
};

export function checkConversationRequest(request: ConversationRequest): void {
  if (typeof request !== "object" || request === null) throw invalid(USAGE);
  if ("id" in request) {
    if (typeof request.id !== "string" || Object.keys(request).length > 1) throw invalid(USAGE);
    return;
  }
  checkOptions(request, NEW_OPTIONS, (name) => `conversation() has no option ${name}`);
  const { agent, model } = request;
  if (typeof agent !== "string") throw invalid(USAGE);
  if (!AGENT_NAMES.includes(agent)) {
    throw invalid(
      `There are no conversations with ${JSON.stringify(agent.slice(0, 80))}. Choose one of ${AGENT_NAMES.join(", ")}.`,
    );
  }
  if (model !== undefined && !(typeof model === "string" && /^(?!-)[\x21-\x7e]{1,256}$/.test(model))) {
    throw invalid('model must be a name of at most 256 characters without spaces, such as "gpt-5.5".');
  }
}

export function checkTurnRequest(request: TurnRequest): void {
  if (typeof request?.prompt !== "string") throw invalid('send() takes its prompt as a string: send({ prompt: "…" }).');
  if (request.prompt.trim() === "") throw invalid("The prompt is empty. Give the agent something to answer.");
  checkOptions(request, TURN_OPTIONS, (name) => `send() has no option ${name}`);
}

function systemPromptFault(value: unknown): string | undefined {
  if (typeof value !== "string" || value.trim() === "" || /[\0\p{Cs}]/u.test(value))
    return "must be text that is not empty and has no NUL bytes";
  return Buffer.byteLength(value) > LARGEST_SYSTEM_PROMPT ? "is over 64 KiB. Attach long texts as files" : undefined;
}

function invalid(message: string): CageError {
  return new CageError("CONFIG_INVALID", message);
}
