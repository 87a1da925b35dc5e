import type { TurnEvent } from "../../core/contract/conversation.js";
import type { RunDirectories, RunRequest, StartRun } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import type { Replier } from "./turn.js";

/** All that a conversation needs to know of one agent. */
export interface Adapter {
  title: string;
  /** Throws if no turn could succeed with these settings on this machine. Starts nothing. */
  check(settings: Settings): void;
  /** Where in a run the agent writes its sessions. */
  sessionsIn(directories: RunDirectories): string;
  /** Whether a path below that directory is the file from which the agent resumes this session. */
  isSessionFile(path: string, sessionId: string): boolean;
  /** It counts tokens from the start of the session, not of the turn. */
  countsWholeSession?: boolean;
  /** Rejects when there is no trustworthy answer. */
  answer<Reply>(question: Question<Reply>, start: StartRun): Promise<Reply>;
}

export interface Question<Reply> {
  settings: Settings;
  prompt: string;
  model: string | undefined;
  /** The session to resume. Its file is in place when the agent starts. */
  sessionId: string | undefined;
  options: Pick<RunRequest, "signal" | "limits">;
  onEvent: ((event: TurnEvent) => unknown) | undefined;
  reply: Replier<Reply>;
}

export function messageIn(event: TurnEvent): string | undefined {
  return event.type === "message" ? event.text : undefined;
}

/** Each agent has its own name for the shell. */
export function toolStarted(id: string, tool: string, input: Record<string, unknown>, shell: string): TurnEvent {
  if (tool === shell && typeof input.command === "string") {
    return { type: "tool-started", id, tool: "shell", input: input.command };
  }
  return { type: "tool-started", id, tool, input: JSON.stringify(input) };
}
