import { from, parentOf } from "../../core/base/paths.js";
import { CageError } from "../../core/contract/errors.js";
import { messageOf } from "../../core/state/state-files.js";
import { JSON_FORMAT } from "../../features/inherit/agents/formats.js";
import { isEmpty, merged, split, tableAt, type Table } from "../../features/inherit/agents/values.js";
import { takeOption } from "../shared/arguments.js";
import { readPreset } from "../shared/preset-data.js";
import { skipFirstStart, usersServers } from "./claude-state.js";
import { hookFor } from "./hook.js";
import { readNamedFile } from "./named-file.js";
import type { AgentPart, Arguments, Stage } from "./stage.js";

/** Claude Code rereads HOME's settings while it runs, so these are also given where no run can edit them. */
const RESTRICTIONS = [
  "permissions.deny",
  "permissions.ask",
  "permissions.disableBypassPermissionsMode",
  "hooks.PreToolUse",
];

export const CLAUDE: AgentPart = {
  prepareHome: skipFirstStart,
  compose: (stage, args) => Promise.resolve(compose(stage, args)),
};

/** Of `--settings` and of the options that append to its prompt, Claude Code takes only one, so each is merged. */
function compose(stage: Stage, { ours, theirs }: Arguments): string[] {
  const presets = takeOption(ours, ["--settings"]);
  const given = takeOption(theirs, ["--settings"]);
  const wantsUsers = takeOption(theirs, ["--setting-sources"]).values.at(-1)?.includes("user") ?? true;
  const layers = [
    wantsUsers ? restrictions(stage) : {},
    ...given.values.slice(-1).map((value) => givenSettings(stage, value)),
    ...presets.values.map((value) => JSON_FORMAT.parse(Buffer.from(value))),
    stage.briefing === undefined ? {} : { hooks: hooksFor(["PostToolUse", "PostToolUseFailure"]) },
  ];
  const settings = layers.reduce((lower, upper) => merged(lower, upper));
  const mcpServers = wantsUsers && !theirs.includes("--strict-mcp-config") ? usersServers(stage) : {};
  const servers = isEmpty(mcpServers)
    ? []
    : ["--mcp-config", stage.seal("mcp.json", JSON_FORMAT.print({ mcpServers }))];
  // --mcp-config takes every word up to the next option.
  const options = [...servers, "--settings", stage.seal("settings.json", JSON_FORMAT.print(settings))];
  return [...presets.rest, ...options, ...withBriefing(stage, given.rest)];
}

function restrictions({ inherited, settings }: Stage): Table {
  const copy = inherited?.copies.get(".claude/settings.json");
  if (!copy || !("settings" in copy)) return {};
  return anchored(split(copy.settings, RESTRICTIONS).named, "~/", settings.homeRoot);
}

function givenSettings(stage: Stage, value: string): Table {
  const { homeRoot } = stage.settings;
  if (value.trimStart().startsWith("{")) return anchored(parseGiven(Buffer.from(value), "its JSON"), "~/", homeRoot);
  const file = from(stage.cwd, value);
  const { bytes, isOutside } = readNamedFile(stage, "--settings", value);
  const whole = parseGiven(bytes, file);
  const rule = readPreset("claude").inherit?.settings[0] ?? { keys: [], except: [] };
  const settings = isOutside ? stage.collection().filter(file, whole, rule) : whole;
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

function withBriefing(stage: Stage, args: string[]): string[] {
  if (stage.briefing === undefined) return args;
  const option = "--append-system-prompt-file";
  const texts = takeOption(args, ["--append-system-prompt"]);
  const files = takeOption(texts.rest, [option]);
  const read = files.values.slice(-1).map((path) => {
    const { bytes, isOutside } = readNamedFile(stage, option, path);
    return (isOutside ? stage.collection().scrubber.file(bytes) : bytes).toString();
  });
  const prompt = [...texts.values.slice(-1), ...read, stage.briefing].join("\n\n");
  return [option, stage.seal("system-prompt.md", prompt), ...files.rest];
}
