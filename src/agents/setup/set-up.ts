import { writeFileSync } from "node:fs";
import { fsPath } from "../../core/base/names.js";
import { nameOf } from "../../core/base/paths.js";
import type { Warning } from "../../core/contract/errors.js";
import type { CommandToPrepare } from "../../core/contract/run.js";
import { HomeWriter } from "../../core/run/home/writer.js";
import { Collection } from "../../features/inherit/agents/collect.js";
import { placeCopies } from "../../features/inherit/agents/place.js";
import { InheritanceRecord, replacedWarnings } from "../../features/inherit/agents/record.js";
import { moveLoginsOut } from "../route/kept-logins.js";
import { asDiskError } from "../shared/disk.js";
import type { Preset } from "../shared/preset-data.js";
import { briefingFor, writeHook } from "./briefing.js";
import { CLAUDE_SETUP } from "./claude.js";
import { CODEX_SETUP } from "./codex.js";
import type { AgentSetup, Arguments, SetupContext } from "./context.js";
import { GEMINI_SETUP } from "./gemini.js";

const SETUPS: Record<string, AgentSetup> = { claude: CLAUDE_SETUP, codex: CODEX_SETUP, gemini: GEMINI_SETUP };

type Start = Pick<SetupContext, "settings" | "directories" | "plan" | "cwd" | "env"> &
  Pick<CommandToPrepare, "hasSecretName"> & { files: Record<string, string> };

interface SetUp {
  /** Undefined if the command is not the agent. */
  args: string[] | undefined;
  env: Record<string, string>;
  warnings: Warning[];
  /** To call once the warnings are in a report. */
  markReported: () => void;
}

/** Gives the agent the user's own set-up, and tells it about the cage. `args` is for a command that is the agent itself. */
export async function setUpAgent(preset: Preset, start: Start, args: Arguments | undefined): Promise<SetUp> {
  try {
    return await setUp(preset, start, args);
  } catch (error) {
    throw asDiskError(error, start.directories.home);
  }
}

async function setUp(preset: Preset, start: Start, args?: Arguments): Promise<SetUp> {
  const { command, inherit, briefingEnv } = preset;
  const { settings, directories, plan } = start;
  const seal = (name: string, text: string): string => {
    writeFileSync(fsPath(`${directories.sealed}/${name}`), text);
    return `${directories.sealed}/${name}`;
  };
  const briefing = settings.traits.runsTools ? briefingFor(plan, settings) : undefined;
  const env: Record<string, string> = {};
  if (briefing !== undefined) {
    const file = seal("briefing.md", briefing);
    Object.assign(env, writeHook(directories, file));
    if (briefingEnv) env[briefingEnv.name] = briefingEnv.value.replace("{file}", () => JSON.stringify(file));
  }
  const part = SETUPS[command];
  if (!part || !inherit)
    return { args: args && [...args.preset, ...args.caller], env, warnings: [], markReported() {} };

  let made: Collection | undefined;
  const collection = (): Collection => {
    made ??= new Collection(settings, inherit, directories.home, start.hasSecretName);
    return made;
  };
  const inherited = settings.inherit.includes("agent") ? collection() : undefined;
  await inherited?.addAll();
  const home = new HomeWriter(directories.home, plan.holes);
  const isKept = settings.traits.usersWorkspace;
  // probe inside-login-moved-out: []
  const moved = moveLoginsOut(preset, home, settings.stateDir);
  for (const [path, text] of Object.entries(start.files)) home.write(path, text);
  const record = new InheritanceRecord(settings.stateDir, isKept ? nameOf(directories.home) : command);
  const copies = new Map(inherited?.copies);
  if (briefing !== undefined) part.amendCopies?.(copies);
  const placed = await placeCopies(home, inherit, copies, record.placed);
  if (isKept) record.savePlaced(directories.home, placed);

  const context: SetupContext = { ...start, home, inherited, collection, briefing, seal };
  part.prepareHome?.(context);
  const composed = args && ((await part.compose?.(context, args)) ?? [...args.preset, ...args.caller]);
  const told = new InheritanceRecord(settings.stateDir, command).unreported(made?.omissions ?? []);
  return { ...told, args: composed, env, warnings: [...moved, ...told.warnings, ...replacedWarnings(home)] };
}
