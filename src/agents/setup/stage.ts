import type { Plan } from "../../core/contract/plan.js";
import type { RunDirectories } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import type { AgentHome } from "../../features/inherit/agents/agent-home.js";
import type { Collection, Copy } from "../../features/inherit/agents/collect.js";

/** What one agent's part of the set-up works with. */
export interface Stage {
  settings: Settings;
  directories: RunDirectories;
  plan: Plan;
  /** The directory that the command starts in. */
  cwd: string;
  /** HOME, with the copies in place. */
  home: AgentHome;
  /** Undefined without `inherit`. */
  inherited: Collection | undefined;
  /** An empty collection, or `inherited`: for a file that the arguments name. */
  collection(): Collection;
  /** Undefined where the agent has no tools, and so no hook. */
  briefing: string | undefined;
  /** The variables that the command gets from the preset. */
  env: Record<string, string>;
  /** Writes a file that the run can only read, and returns its path. */
  seal(name: string, text: string): string;
}

/** The preset's arguments, and the caller's. */
export interface Arguments {
  ours: string[];
  theirs: string[];
}

/** What differs between agents beyond the data in their preset. */
export interface AgentPart {
  /** Adds what the briefing needs to the copies. It must be the same in every run, since runs share a HOME. */
  amendCopies?(copies: Map<string, Copy>): void;
  /** Runs for any command, since a shell may start the agent. */
  prepareHome?(stage: Stage): void;
  /** Runs only if the command is the agent. */
  compose?(stage: Stage, args: Arguments): Promise<string[]>;
}
