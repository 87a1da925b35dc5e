import type { CodexEvent } from "../../core/contract/codex.js";
import type { TurnEvent } from "../../core/contract/conversation.js";
import { throwProblems } from "../../core/contract/errors.js";
import type { Settings } from "../../core/contract/settings.js";
import { checkAccess } from "../codex/access.js";
import { CODEX } from "../codex/agent.js";
import { findCodex } from "../codex/binary.js";
import { CODEX_DIALECT, NOT_TOOLS } from "../codex/events.js";
import { codexSettings, variableProblems } from "../codex/settings.js";
import { parseApiUrl } from "../shared/endpoint.js";
import type { Adapter } from "./adapter.js";

export const ADAPTER: Adapter = {
  ...CODEX,
  countsWholeSession: true,
  check(settings) {
    throwProblems(variableProblems(settings));
    findCodex(settings);
    checkAccess(withPresetAccess(settings));
  },
  launch(turn, start) {
    const translate = createTranslator();
    const onEvent = (event: CodexEvent): unknown => Promise.all(translate(event).map((each) => turn.onEvent?.(each)));
    return CODEX.launch({ ...turn, settings: withPresetAccess(turn.settings), onEvent }, start);
  },
};

/** Where the `codex` section names no key, login or server, the preset's variables count. */
function withPresetAccess(settings: Settings): Settings {
  const codex = codexSettings(settings);
  if (codex.baseUrl ?? codex.apiKeyEnv ?? codex.authFile) return settings;
  const variables = { ...settings.hostEnv, ...settings.env.set };
  const injected = settings.inject.find(({ baseUrlEnv }) => baseUrlEnv === "OPENAI_BASE_URL");
  if (injected) return { ...settings, codex: { ...codex, baseUrl: injected.baseUrl, apiKeyEnv: injected.keyEnv } };
  if (!variables.OPENAI_BASE_URL) return settings;
  const baseUrl = parseApiUrl(variables.OPENAI_BASE_URL, "OPENAI_BASE_URL").href;
  const apiKeyEnv = variables.OPENAI_API_KEY?.trim() ? "OPENAI_API_KEY" : undefined;
  return { ...settings, codex: { ...codex, baseUrl, apiKeyEnv } };
}

/** Codex tells of some tools only once they have ended. */
function createTranslator(): (event: CodexEvent) => TurnEvent[] {
  const started = new Set<string>();
  return (event) => {
    const { type, item } = event;
    const text = CODEX_DIALECT.messageIn(event);
    if (text !== undefined) return [{ type: "message", text }];
    if (type === "thread.started") return [{ type: "started" }];
    if (type === "error" || item?.type === "error") return [{ type: "notice", text: textOf((item ?? event).message) }];
    if (!item || NOT_TOOLS.includes(item.type)) return [];

    const { id = `#${started.size}`, type: tool, status, ...fields } = item;
    const call =
      tool === "command_execution"
        ? { tool: "shell", input: textOf(item.command) }
        : { tool, input: JSON.stringify(fields) };
    const events: TurnEvent[] = started.has(id) ? [] : [{ type: "tool-started", id, ...call }];
    started.add(id);
    if (type !== "item.completed") return events;
    const ok = status === undefined || status === "completed";
    return [...events, { type: "tool-ended", id, ok, output: textOf(item.aggregated_output) }];
  };
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}
