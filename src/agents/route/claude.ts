// Claude Code takes variables from its settings files too, and has a login that it renews by itself, outside.
import { from } from "../../core/base/paths.js";
import { tableAt, type Table } from "../../features/inherit/formats/table.js";
import { JSON_FORMAT, parseOrNothing } from "../../features/inherit/formats/format.js";
import { managedSettingsFiles } from "../restrictions/claude.js";
import { SettingsFiles } from "../restrictions/settings-files.js";
import { takeOption } from "../shared/arguments.js";
import { claudeDirectory, followsUsersSettings } from "../shared/users-files.js";
import { routeByVariables, type FindLogin } from "./by-variables.js";
import { findClaudeLogin } from "./claude-login.js";
import type { Route, RouteRequest, Variables } from "./route.js";

export async function claudeRoute(asked: RouteRequest): Promise<Route> {
  const { settings, request, preset } = asked;
  const files = new SettingsFiles();
  const given = { ...settings.hostEnv, ...settings.env.set, ...request.env };
  const hasKey = preset.apis.some(({ keyEnv }) => given[keyEnv]?.trim());
  const file = `${claudeDirectory(settings)}/settings.json`;
  const users = followsUsersSettings(settings, hasKey) ? await files.read(file) : {};
  const managed = await Promise.all(managedSettingsFiles().map((path) => files.read(path)));
  const layers = [variablesIn(users), await switchesInArguments(asked, files), ...managed.map(variablesIn)];

  const findLogin: FindLogin = async (baseUrlOf) => {
    if (!users.apiKeyHelper) return findClaudeLogin(settings, preset, baseUrlOf);
    const message = `Claude Code has no key: ${file} names an apiKeyHelper, which runcage does not run. Set ANTHROPIC_API_KEY to what that prints.`;
    return { kind: "missing", message };
  };
  return routeByVariables(asked, Object.assign({}, ...layers) as Variables, findLogin);
}

/** A run may have written the file that `--settings` names. So it may choose a provider, but never a key's server. */
async function switchesInArguments(
  { settings, request, preset, args }: RouteRequest,
  files: SettingsFiles,
): Promise<Variables> {
  const value = takeOption(args ?? [], ["--settings"]).values.at(-1);
  if (value === undefined) return {};
  const isInline = value.trimStart().startsWith("{");
  const path = from(from(settings.cwd, request.cwd ?? "."), value);
  const table = isInline ? parseOrNothing(JSON_FORMAT, Buffer.from(value)) : await files.read(path);
  const isSwitch = ([name]: [string, string]): boolean =>
    preset.providers?.some((each) => each.switch === name) === true;
  return Object.fromEntries(Object.entries(variablesIn(table ?? {})).filter(isSwitch));
}

function variablesIn(table: Table): Variables {
  const entries = Object.entries(tableAt(table, "env")).map(([name, value]) => [name, String(value)] as const);
  return Object.fromEntries(entries.filter(([name, value]) => /^\w+$/.test(name) && !value.includes("\0")));
}
