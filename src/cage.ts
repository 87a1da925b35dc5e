import { resolveLimits } from "./core/config/limits.js";
import { CAGE_OPTIONS, checkCommand, checkOptions, RUN_OPTIONS, SPAWN_OPTIONS } from "./core/config/options.js";
import { resolveSettings } from "./core/config/settings.js";
import type { Checkout, CheckoutRequest } from "./core/contract/checkout.js";
import type { CodexReply, CodexRequest } from "./core/contract/codex.js";
import type { CageConfig, CageOptions } from "./core/contract/config.js";
import type { Conversation, ConversationRequest } from "./core/contract/conversation.js";
import { throwProblems, type Problem } from "./core/contract/errors.js";
import type { LiveRun, RunOptions, RunResult, SpawnOptions, StartRun } from "./core/contract/run.js";
import type { Settings } from "./core/contract/settings.js";
import type { HelperBinary } from "./core/helper/binary.js";
import { policyProblems } from "./core/policy/survey/problems.js";
import { runBuffered } from "./core/run/buffered.js";
import { createContext } from "./core/run/context.js";
import { Runs } from "./core/run/runs.js";
import { FEATURES } from "./features/list.js";
import { guard } from "./guard/guard.js";

/** A refusal rejects with a `CageError`. A run that started resolves, however it ended. */
export interface Cage {
  run(argv: string[], options: RunOptions & { encoding: "buffer" }): Promise<RunResult<Buffer>>;
  run(argv: string[], options?: RunOptions): Promise<RunResult>;
  spawn(argv: string[], options?: SpawnOptions): Promise<LiveRun>;
  /** Rejects when there is no trustworthy answer. */
  codex(request: CodexRequest): Promise<CodexReply>;
  /** A disposable copy of a repository, for the option `checkout`. With `{ id }`, one that exists. */
  checkout(request: CheckoutRequest): Promise<Checkout>;
  /** Turns with an agent that remember each other. With `{ id }`, a conversation that exists. */
  conversation(request: ConversationRequest): Promise<Conversation>;
  /** Cancels the cage's runs, and resolves when they have gone. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

export async function createCage(config: CageConfig = {}, options: CageOptions = {}): Promise<Cage> {
  checkOptions(options, CAGE_OPTIONS);
  return openCage(resolveSettings(config, options), options);
}

export async function openCage(
  settings: Settings,
  options: Pick<CageOptions, "resolveHost" | "checkPaths"> & { helper?: HelperBinary } = {},
): Promise<Cage> {
  const context = createContext(settings, { ...options, guard, features: FEATURES });
  const forAgents = await problemsOfAgents(settings);
  const forPaths = options.checkPaths === false ? [] : (await policyProblems(settings, context.data)).problems;
  // probe allowlist-checked-at-creation: without ...forPaths
  throwProblems([...forPaths, ...forAgents]);

  const runs = new Runs(context);
  const start: StartRun = async (request) => {
    if (!settings.agent) return runs.start(request);
    const { applyPreset } = await import("./agents/setup/presets.js");
    return runs.start(await applyPreset(settings, request));
  };
  const run = async (argv: string[], own: RunOptions = {}): Promise<RunResult<string | Buffer>> => {
    checkOptions(own, RUN_OPTIONS);
    checkCommand(argv);
    return runBuffered(start, argv, own, resolveLimits(settings, own.limits));
  };
  const close = (): Promise<void> => runs.close();
  return {
    run: run as Cage["run"],
    async spawn(argv, own = {}) {
      checkOptions(own, SPAWN_OPTIONS);
      checkCommand(argv);
      return start({ ...own, argv });
    },
    async codex(request) {
      const { runCodex } = await import("./agents/codex/agent.js");
      return runCodex(settings, runs.start, request);
    },
    async checkout(request) {
      const { openCheckout } = await import("./features/checkouts/checkout.js");
      return openCheckout(settings, context.helper, request);
    },
    async conversation(request) {
      const { openConversation } = await import("./agents/conversation/conversation.js");
      return openConversation({ settings, helper: context.helper, start: runs.start, closed: runs.closed }, request);
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

async function problemsOfAgents(settings: Settings): Promise<Problem[]> {
  if (!settings.agent && !settings.codex) return [];
  const { agentProblems } = await import("./agents/problems.js");
  return agentProblems(settings);
}
