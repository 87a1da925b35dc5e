import type { Checkout } from "./checkout.js";
import type { Attachment, CodexReply, Tokens } from "./codex.js";
import type { LimitsConfig } from "./settings.js";
import type { RunOptions } from "./run.js";

export type AgentName = "codex" | "claude" | "gemini";

/** What a new conversation is to be, or the id of one that exists. */
export type ConversationRequest =
  | {
      agent: AgentName;
      /** Default: the agent's own. */
      model?: string | undefined;
      /** The workspace of every turn. Default: an empty one, which lasts as long as the conversation. */
      checkout?: Pick<Checkout, "id"> | undefined;
      /** Goes into the audit entry of each turn. */
      label?: string | undefined;
      /** Added to the agent's own system prompt, in every turn. Up to 64 KiB. */
      systemPrompt?: string | undefined;
      /** It is removed once this process has gone, by `gc` or with the next temporary one. */
      temporary?: boolean | undefined;
    }
  | { id: string };

/** What happens in a turn, redacted, and the same for every agent. More types may be added in any release. */
export type TurnEvent =
  | { type: "started" }
  | { type: "message"; text: string }
  /** `tool` is `shell` for a command, which is then the `input`. Other tools have the agent's names, and JSON as `input`. */
  | { type: "tool-started"; id: string; tool: string; input: string }
  | { type: "tool-ended"; id: string; ok: boolean; output: string }
  /** What the turn has spent so far, after each reply of the model. */
  | { type: "tokens"; tokens: Tokens }
  /** A trouble that the agent may yet get over, such as a request that it repeats. */
  | { type: "notice"; text: string };

/** The part of a zod 4 schema that tells its type. */
export interface TypedSchema<Value = unknown> {
  readonly "~standard": { readonly types?: { readonly output: Value } | undefined };
}

export interface TurnRequest<Value = unknown> extends Pick<
  RunOptions,
  "env" | "onDenial" | "onWait" | "onWarning" | "patchDigest"
> {
  prompt: string;
  /** A JSON Schema or a zod schema. An answer that does not fit it is `OUTPUT_INVALID`. */
  schema?: TypedSchema<Value> | object | undefined;
  /** Not in the `text` profile. */
  files?: Attachment[] | undefined;
  /** Also ends the wait for another turn. */
  signal?: AbortSignal | undefined;
  /** Called as events come. If it throws or rejects, the turn is stopped and fails. */
  onEvent?: ((event: TurnEvent) => unknown) | undefined;
  /** Override the config's limits for this turn. */
  limits?: LimitsConfig | undefined;
  /** Overrides the conversation's label for this turn. */
  label?: string | undefined;
}

/** Counts and files are this turn's alone. */
export interface TurnReply<Value = unknown> extends Omit<CodexReply, "workspace"> {
  /** The answer as `schema` reads it. Undefined without one. */
  value: Value;
}

/** Turns with one agent that remember each other. It outlives its cage, until `dispose()` or `gc`. */
export interface Conversation {
  readonly id: string;
  readonly agent: AgentName;
  /** Undefined for the agent's own. */
  readonly model: string | undefined;
  /** Where its turns work. Whatever they leave here is untrusted. */
  readonly workspace: string;
  /** The checkout that it works on, if any. */
  readonly checkout: Pick<Checkout, "id"> | undefined;
  /** One caged run, after any turn that is under way. Rejects when there is no trustworthy answer. */
  send<Value = unknown>(request: TurnRequest<Value>): Promise<TurnReply<Value>>;
  /** Removes it, after any turn that is under way. Its checkout stays. */
  dispose(): Promise<void>;
}
