// What `runTurn` needs to know of an agent, and what it tells the agent of a turn.
import type { Tokens } from "../../core/contract/codex.js";
import type { CageError } from "../../core/contract/errors.js";
import type { RunDirectories, RunRequest, StartRun } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import type { Delivery } from "./attachments.js";
import type { SessionFile, SessionLayout } from "./session-file.js";
import type { Dialect } from "./transcript.js";
import type { FinishedTurn, Verdict } from "./verdict.js";

export interface Agent<Event> extends SessionLayout {
  /** Says how to run the agent for this turn. `start` is for a run of its own that it needs first. */
  launch(turn: Turn<Event>, start: StartRun): Promise<Launch>;
}

/** One prompt for an agent. */
export interface Turn<Event> {
  settings: Settings;
  prompt: string;
  model?: string | undefined;
  /** Added to the agent's own. */
  systemPrompt?: string | undefined;
  attachments: Delivery[];
  /** Makes the agent write its session down. It resumes `previous`, which is in place when it starts. */
  session?: { previous: SessionFile | undefined };
  /** For the turn's run, whichever the agent is. */
  options: Pick<
    RunRequest,
    | "signal"
    | "limits"
    | "label"
    | "checkout"
    | "onWait"
    | "onWarning"
    | "onDenial"
    | "env"
    | "patchDigest"
    | "keptWorkspace"
    | "freshHome"
  >;
  /** A workspace that would go with the run stays, if there is an answer. */
  keepWorkspace?: boolean | undefined;
  onEvent: ((event: Event) => unknown) | undefined;
  /** Gets what the turn has spent so far, as `onEvent` gets an event. */
  onTokens?: ((tokens: Tokens) => unknown) | undefined;
  /** For an agent that counts tokens from the start of its session: its count before this turn. */
  countedBefore?: Tokens | undefined;
  /** Called before the agent starts. */
  onRun?(id: string): void;
}

/** One way to run an agent, and to read what it says. */
export interface Launch {
  run: RunRequest;
  dialect: Dialect<unknown>;
  /** Gets each of the dialect's events, redacted. */
  onEvent?(event: unknown): unknown;
  /** To redact, besides the secret-looking variables, the injected keys and their placeholders. */
  credentials: string[];
  /** Called before the run's directories go. */
  judge(finished: FinishedTurn, directories: RunDirectories): Verdict | Promise<Verdict>;
  /** After a turn without an answer: a second launch, if the cause could be mended. */
  retry?(error: CageError, toolCalls: number): Promise<Launch | undefined>;
}
