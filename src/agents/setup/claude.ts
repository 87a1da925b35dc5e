import { messageOf } from "../../core/base/errors.js";
import { from, parentOf } from "../../core/base/paths.js";
import { CageError } from "../../core/contract/errors.js";
import { readWithoutLinks } from "../../core/fs/read.js";
import { JSON_FORMAT, parseOrNothing } from "../../features/inherit/formats/format.js";
import { isEmpty, isSame, merged, split, tableAt, type Table } from "../../features/inherit/formats/table.js";
import { takeOption } from "../shared/arguments.js";
import { readPreset } from "../shared/preset-data.js";
import { hookFor } from "./briefing.js";
import { readNamedFile, type AgentSetup, type Arguments, type SetupContext } from "./context.js";

/** Claude Code rereads HOME's settings while it runs, so these are also given where no run can edit them. */
const RESTRICTIONS = [
  "permissions.deny",
  "permissions.ask",
  "permissions.disableBypassPermissionsMode",
  "hooks.PreToolUse",
];

/** Claude Code's state, with its account, its history and the user's MCP servers. */
const STATE = ".claude.json";
const MOST_STATE_BYTES = 64 * 1024 ** 2;
/** How much of a key's end Claude Code remembers when it is accepted. */
const KEY_ENDING = 20;

export const CLAUDE_SETUP: AgentSetup = {
  prepareHome: skipFirstStart,
  compose,
};

/** Of `--settings` and of the options that append to its prompt, Claude Code takes only one, so each is merged. */
async function compose(context: SetupContext, { preset, caller }: Arguments): Promise<string[]> {
  const fromPreset = takeOption(preset, ["--settings"]);
  const given = takeOption(caller, ["--settings"]);
  const wantsUsers = takeOption(caller, ["--setting-sources"]).values.at(-1)?.includes("user") ?? true;
  const callersSettings = given.values.at(-1);
  const layers = [
    wantsUsers ? restrictions(context) : {},
    callersSettings === undefined ? {} : await givenSettings(context, callersSettings),
    ...fromPreset.values.map((value) => JSON_FORMAT.parse(Buffer.from(value))),
    context.briefing === undefined ? {} : { hooks: hooksFor(["PostToolUse", "PostToolUseFailure"]) },
  ];
  const settings = layers.reduce((lower, upper) => merged(lower, upper));
  const mcpServers = wantsUsers && !caller.includes("--strict-mcp-config") ? await usersServers(context) : {};
  const servers = isEmpty(mcpServers)
    ? []
    : ["--mcp-config", context.seal("mcp.json", JSON_FORMAT.print({ mcpServers }))];
  // --mcp-config takes every word up to the next option.
  const options = [...servers, "--settings", context.seal("settings.json", JSON_FORMAT.print(settings))];
  return [...fromPreset.rest, ...options, ...(await withBriefing(context, given.rest))];
}

function restrictions({ inherited, settings }: SetupContext): Table {
  const copy = inherited?.copies.get(".claude/settings.json");
  if (!copy || !("settings" in copy)) return {};
  return anchored(split(copy.settings, RESTRICTIONS).named, "~/", settings.homeRoot);
}

async function givenSettings(context: SetupContext, value: string): Promise<Table> {
  const { homeRoot } = context.settings;
  if (value.trimStart().startsWith("{")) return anchored(parseGiven(Buffer.from(value), "its JSON"), "~/", homeRoot);
  const file = from(context.cwd, value);
  const { bytes, isOutside } = await readNamedFile(context, "--settings", value);
  const whole = parseGiven(bytes, file);
  const rule = readPreset("claude").inherit?.settings[0] ?? { keys: [], except: [] };
  const settings = isOutside ? context.collection().filter(file, whole, rule) : whole;
  return anchored(anchored(settings, "/", parentOf(file)), "~/", homeRoot);
}

function parseGiven(bytes: Buffer, name: string): Table {
  try {
    return JSON_FORMAT.parse(bytes);
  } catch (error) {
    throw new CageError(
      "CONFIG_INVALID",
      `--settings cannot be used: ${name} has a fault (${messageOf(error)}). Correct it.`,
    );
  }
}

/** A rule's `~/` means HOME, and its `/` the settings' directory. Both move, so each rule is added with its full path. */
function anchored(settings: Table, prefix: string, directory: string): Table {
  const lists = ["allow", "ask", "deny"].flatMap((name): [string, string[]][] => {
    const rules = tableAt(settings, "permissions")[name];
    if (!Array.isArray(rules)) return [];
    const respelled = rules.flatMap((rule) => {
      const [, tool, path = ""] = /^(Read|Edit|Write)\((?!\/\/)(.*)\)$/s.exec(String(rule)) ?? [];
      return path.startsWith(prefix) ? `${tool}(/${directory}/${path.slice(prefix.length)})` : [];
    });
    return [[name, respelled]];
  });
  return lists.length > 0 ? merged(settings, { permissions: Object.fromEntries(lists) }) : settings;
}

function hooksFor(events: string[]): Table {
  return Object.fromEntries(events.map((event) => [event, [{ hooks: [hookFor(event)] }]]));
}

async function withBriefing(context: SetupContext, args: string[]): Promise<string[]> {
  if (context.briefing === undefined) return args;
  const option = "--append-system-prompt-file";
  const texts = takeOption(args, ["--append-system-prompt"]);
  const files = takeOption(texts.rest, [option]);
  const parts = texts.values.slice(-1);
  const path = files.values.at(-1);
  if (path !== undefined) {
    const { bytes, isOutside } = await readNamedFile(context, option, path);
    parts.push((isOutside ? context.collection().scrubber.file(bytes, path) : bytes).toString());
  }
  const prompt = [...parts, context.briefing].join("\n\n");
  return [option, context.seal("system-prompt.md", prompt), ...files.rest];
}

/** The first start's dialogs ask its maker's host whatever the server is, and offer a login that a key makes needless. */
function skipFirstStart({ home, env }: SetupContext): void {
  if (!env.ANTHROPIC_BASE_URL) return;
  const present = home.read(STATE);
  const state = present ? parseOrNothing(JSON_FORMAT, present.bytes) : {};
  // Claude Code has backups of a damaged one.
  if (!state) return;
  const key = env.ANTHROPIC_API_KEY;
  const accepted = key ? { customApiKeyResponses: { approved: [key.slice(-KEY_ENDING)] } } : {};
  const wanted = merged(state, { hasCompletedOnboarding: true, ...accepted });
  if (!isSame(wanted, state)) home.write(STATE, JSON_FORMAT.print(wanted));
}

/** Those for every project, and those for this one. Nothing else of the file is taken. */
async function usersServers({ inherited, settings, directories }: SetupContext): Promise<Table> {
  if (!inherited) return {};
  const { sources } = inherited;
  const file = settings.hostEnv.CLAUDE_CONFIG_DIR ? `${sources.directory}/${STATE}` : sources.outside(STATE);
  const trace = sources.areas.site.disk.trace(file);
  if (!trace.stats) return {};
  const objection = await sources.whyNotCopied(trace, [trace.real]);
  const state = objection ? undefined : parseOrNothing(JSON_FORMAT, readWithoutLinks(trace.real, MOST_STATE_BYTES));
  if (!state) inherited.omit(`the MCP servers in ${file}`, objection ?? "it cannot be read as JSON");
  const mcpServers = {
    ...tableAt(state, "mcpServers"),
    ...tableAt(state, "projects", directories.workspace, "mcpServers"),
  };
  const disabled = tableAt(state, "projects", directories.workspace).disabledMcpServers;
  const enabled = Object.entries(mcpServers).filter(([name]) => !(Array.isArray(disabled) && disabled.includes(name)));
  const kept = inherited.filter(
    file,
    { mcpServers: Object.fromEntries(enabled) },
    { keys: ["mcpServers"], except: [] },
  );
  return tableAt(kept, "mcpServers");
}
