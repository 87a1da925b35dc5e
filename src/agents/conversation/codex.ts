import type { CodexEvent } from "../../core/contract/codex.js";
import type { TurnEvent } from "../../core/contract/conversation.js";
import { throwProblems } from "../../core/contract/errors.js";
import { readAccess } from "../codex/access.js";
import { CODEX } from "../codex/agent.js";
import { findCodex } from "../codex/binary.js";
import { withUsersChoice } from "../codex/choice.js";
import { CODEX_DIALECT, NOT_TOOLS } from "../codex/events.js";
import { variableProblems } from "../codex/settings.js";
import type { Adapter } from "./adapter.js";

export const ADAPTER: Adapter = {
  ...CODEX,
  countsWholeSession: true,
  async check(settings) {
    throwProblems(variableProblems(settings));
    findCodex(settings);
    await readAccess(await withUsersChoice(settings));
  },
  async launch(turn, start) {
    const translate = createTranslator();
    const onEvent = (event: CodexEvent): unknown => Promise.all(translate(event).map((each) => turn.onEvent?.(each)));
    return CODEX.launch({ ...turn, settings: await withUsersChoice(turn.settings), onEvent }, start);
  },
};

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
