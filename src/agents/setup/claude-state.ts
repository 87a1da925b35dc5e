// ~/.claude.json: Claude Code's state, with its account, its history and the user's MCP servers.
import { JSON_FORMAT, parseOrNothing } from "../../features/inherit/agents/formats.js";
import { readExactly } from "../../features/inherit/agents/sources.js";
import { isSame, merged, tableAt, type Table } from "../../features/inherit/agents/values.js";
import type { Stage } from "./stage.js";

const STATE = ".claude.json";
const MOST_BYTES = 64 * 1024 ** 2;
/** How much of a key's end Claude Code remembers when it is accepted. */
const KEY_ENDING = 20;

/** The first start's dialogs ask its maker's host whatever the server is, and offer a login that a key makes needless. */
export function skipFirstStart({ home, env }: Stage): void {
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
export function usersServers({ inherited, settings, directories }: Stage): Table {
  if (!inherited) return {};
  const { sources } = inherited;
  const file = settings.hostEnv.CLAUDE_CONFIG_DIR ? `${sources.directory}/${STATE}` : sources.outside(STATE);
  const trace = sources.areas.site.disk.trace(file);
  if (!trace.stats) return {};
  const objection = sources.objection(trace, [trace.real]);
  const state = objection ? undefined : parseOrNothing(JSON_FORMAT, readExactly(trace.real, MOST_BYTES));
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
