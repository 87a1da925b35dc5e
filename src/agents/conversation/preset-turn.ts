// A turn of an agent that finds its program, its key and its server as its preset does.
import { existsSync } from "node:fs";
import { CageError } from "../../core/contract/errors.js";
import type { AgentName, TurnEvent } from "../../core/contract/conversation.js";
import type { RunDirectories, RunRequest, StartRun } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { searchPathFor } from "../../core/policy/environment.js";
import { asDiskError } from "../shared/disk.js";
import { readPreset } from "../shared/preset-data.js";
import { applyPreset } from "../setup/presets.js";
import type { Question } from "../turn/adapter.js";
import { secretVariables } from "../shared/credentials.js";
import type { Dialect } from "../turn/transcript.js";
import { performTurn, type Turn } from "../turn/turn.js";

export interface PresetAgent {
  name: AgentName;
  title: string;
  npmPackage: string;
}

export interface PresetTurn extends Pick<Turn<TurnEvent, unknown>, "judge"> {
  args: string[];
  env: Record<string, string>;
  dialect: Dialect<TurnEvent>;
  /** Writes the agent's settings into the fresh HOME. */
  furnish(directories: RunDirectories): void;
}

/** Gemini CLI cuts a longer one off, and Claude Code takes little more. */
const LARGEST_PROMPT = 8 * 2 ** 20 - 1024;

export function checkPresetAgent({ name, title, npmPackage }: PresetAgent, settings: Settings): void {
  if (!settings.traits.runsTools) {
    const message = `${title} cannot answer in the ${settings.profile} profile, as it does not start without other programs. Use the tools profile, or Codex.`;
    throw new CageError("CONFIG_INVALID", message);
  }
  const { command, apis } = readPreset(name);
  if (!searchPathFor(settings).some((directory) => existsSync(`${directory}/${command}`))) {
    const message = `${title} cannot start, as "${command}" is not on PATH. Install it with \`npm install -g ${npmPackage}\`.`;
    throw new CageError("CONFIG_INVALID", message);
  }
  const isSet = (variable: string): boolean =>
    Boolean((settings.env.set[variable] ?? settings.hostEnv[variable])?.trim()) ||
    settings.inject.some(({ baseUrlEnv }) => baseUrlEnv === variable);
  if (apis.some(({ keyEnv, baseUrlEnv }) => isSet(keyEnv) || isSet(baseUrlEnv))) return;
  const keys = apis.map(({ keyEnv }) => keyEnv).join(" or ");
  const message = `${title} has no key, and a conversation uses no login of its own. Set ${keys}.`;
  throw new CageError("CONFIG_INVALID", message, { reason: "auth" });
}

export async function answerByPreset<Reply>(
  agent: PresetAgent,
  turn: PresetTurn,
  question: Question<Reply>,
  start: StartRun,
): Promise<Reply> {
  const { settings, onEvent, reply } = question;
  const run = await runOf(agent, turn, question);
  const credentials = [...(run.injections ?? []).map(({ key }) => key), ...secretVariables(settings)];
  const { dialect, judge } = turn;
  const attempt = await performTurn({ settings, run, dialect, onEvent, credentials, judge, reply }, start);
  if ("error" in attempt) throw attempt.error;
  return attempt.reply;
}

async function runOf(agent: PresetAgent, turn: PresetTurn, question: Question<unknown>): Promise<RunRequest> {
  const { settings, prompt, options } = question;
  const { command, hosts } = readPreset(agent.name);
  // A person's own hooks and servers are for their own sessions, not for a job that a program sends.
  const inherit = settings.inherit.filter((part) => part !== "agent");
  const asked = { ...options, argv: [command, ...turn.args], env: turn.env, input: asPlainText(agent, prompt) };
  const run = await applyPreset({ ...settings, agent: agent.name, inherit }, asked);
  return {
    ...run,
    // Those are for a login, which a fresh HOME never has.
    allowHosts: run.allowHosts?.filter((entry) => !hosts.some(({ host }) => host === entry)),
    async prepare(directories, ...more) {
      const prepared = await run.prepare?.(directories, ...more);
      try {
        turn.furnish(directories);
      } catch (error) {
        throw asDiskError(error, directories.home);
      }
      return prepared ?? {};
    },
  };
}

/** These agents take a prompt that begins with a slash for a command of their own, and never ask the model. */
function asPlainText({ title }: PresetAgent, prompt: string): string {
  if (Buffer.byteLength(prompt) > LARGEST_PROMPT) {
    throw new CageError("CONFIG_INVALID", `${title} takes no prompt of 8 MiB or more. Pass large texts in files.`);
  }
  return prompt.trimStart().startsWith("/") ? `The user's message:\n${prompt}` : prompt;
}
