import type { AgentName, TurnEvent } from "../../core/contract/conversation.js";
import { CageError } from "../../core/contract/errors.js";
import type { CommandChanges, CommandToPrepare, RunDirectories } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { isOnPath, keyNames, obstacleTo, reachesModel } from "../readiness.js";
import { routeOf } from "../route/find.js";
import { errorFor } from "../route/route.js";
import { applyPreset } from "../setup/presets.js";
import { asDiskError } from "../shared/disk.js";
import { readPreset } from "../shared/preset-data.js";
import type { Agent, Launch, Turn } from "../turn/agent.js";
import type { SessionLayout } from "../turn/session-file.js";
import { messageIn, type Dialect } from "../turn/transcript.js";

/** All that a conversation needs to know of one agent. */
export interface Adapter extends Agent<TurnEvent> {
  /** Throws if no turn could succeed with these settings on this machine. Starts nothing. */
  check(settings: Settings): Promise<void>;
  /** It counts tokens from the start of the session, not of the turn. */
  countsWholeSession?: boolean;
}

/** An agent that finds its program, its key and its server as its preset does. */
interface PresetAgent extends SessionLayout, Pick<Launch, "judge"> {
  name: AgentName;
  npmPackage: string;
  /** Besides `--model` and `--resume`. */
  args: string[];
  env: Record<string, string>;
  /** Returns the `record` of a `Dialect`, for one run. */
  createRecorder(): Dialect<TurnEvent>["record"];
  /** Writes the agent's settings into the fresh HOME. */
  fillHome(directories: RunDirectories, systemPrompt: string | undefined): void;
  /** For an agent that takes a system prompt as an argument. */
  systemPromptOption?: string;
}

/** Gemini CLI cuts a longer one off, and Claude Code takes little more. */
const LARGEST_PROMPT = 8 * 2 ** 20 - 1024;

export function presetAdapter(agent: PresetAgent): Adapter {
  const { title, sessionsIn, isSessionFile } = agent;
  return {
    title,
    sessionsIn,
    isSessionFile,
    check: (settings) => checkPresetAgent(agent, settings),
    launch: (turn) => launchByPreset(agent, turn),
  };
}

async function checkPresetAgent({ name, title, npmPackage }: PresetAgent, settings: Settings): Promise<void> {
  if (!settings.traits.runsTools) {
    const message = `${title} cannot answer in the ${settings.profile} profile, as it does not start without other programs. Use the tools profile, or Codex.`;
    throw new CageError("CONFIG_INVALID", message);
  }
  const preset = readPreset(name);
  if (!isOnPath(preset, settings)) {
    const message = `${title} cannot start, as "${preset.command}" is not on PATH. Install it with \`npm install -g ${npmPackage}\`.`;
    throw new CageError("CONFIG_INVALID", message);
  }
  const asked = { settings: withoutUsersSetUp(settings), request: { argv: [] }, preset, args: [], starts: false };
  const route = await routeOf(asked);
  const obstacle = obstacleTo(route, preset, settings);
  if (obstacle) throw errorFor(obstacle);
  if (reachesModel(route, preset, settings)) return;
  const message = `${title} has no key, and a conversation uses no login of its own. Set ${keyNames(preset)}.`;
  throw new CageError("CONFIG_INVALID", message, { reason: "auth" });
}

async function launchByPreset(agent: PresetAgent, turn: Turn<TurnEvent>): Promise<Launch> {
  const { settings, model, systemPrompt, session, onEvent } = turn;
  const { title, judge } = agent;
  const { command, hosts } = readPreset(agent.name);
  const argv = [command, ...agent.args];
  if (model) argv.push(`--model=${model}`);
  if (systemPrompt && agent.systemPromptOption) argv.push(`${agent.systemPromptOption}=${systemPrompt}`);
  if (session?.previous) argv.push(`--resume=${session.previous.sessionId}`);
  const request = { argv, env: agent.env, input: asPlainText(agent, turn.prompt) };
  const run = await applyPreset({ ...withoutUsersSetUp(settings), agent: agent.name }, request);
  const prepare = async ({ directories }: CommandToPrepare): Promise<CommandChanges> => {
    try {
      agent.fillHome(directories, systemPrompt);
      return {};
    } catch (error) {
      throw asDiskError(error, directories.home);
    }
  };
  return {
    run: {
      ...run,
      // A turn reaches its model through the proxy, or at the one server that it was given.
      allowHosts: run.allowHosts?.filter((entry) => !hosts.some(({ host }) => host === entry)),
      hooks: [...(run.hooks ?? []), { prepare }],
    },
    dialect: { title, ifBroken: `\`${command}\` is ${title}`, record: agent.createRecorder(), messageIn },
    onEvent,
    credentials: [],
    judge,
  };
}

/** A person's own hooks and servers are for their own sessions, not for a job that a program sends. */
function withoutUsersSetUp(settings: Settings): Settings {
  return { ...settings, inherit: settings.inherit.filter((part) => part !== "agent") };
}

/** These agents take a prompt that begins with a slash for a command of their own, and never ask the model. */
function asPlainText({ title }: PresetAgent, prompt: string): string {
  if (Buffer.byteLength(prompt) > LARGEST_PROMPT) {
    throw new CageError("CONFIG_INVALID", `${title} takes no prompt of 8 MiB or more. Pass large texts in files.`);
  }
  return prompt.trimStart().startsWith("/") ? `The user's message:\n${prompt}` : prompt;
}
