import { JSON_FORMAT, parseOrNothing } from "../../features/inherit/formats/format.js";
import { isSame, merged, type Table } from "../../features/inherit/formats/table.js";
import { hookFor } from "./briefing.js";
import type { AgentSetup, SetupContext } from "./context.js";

const SETTINGS = ".gemini/settings.json";
const ADDED_SETTINGS = {
  hooks: Object.fromEntries(["SessionStart", "AfterTool"].map((event) => [event, [{ hooks: [hookFor(event)] }]])),
  // Both go to hosts that are not allowed, and the model would be told of that refusal.
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdateNotification: false },
};

/** Gemini CLI takes no settings by argument, and system settings only from root. So ours go into HOME's. */
export const GEMINI_SETUP: AgentSetup = {
  amendCopies(copies) {
    const copy = copies.get(SETTINGS);
    if (copy && "settings" in copy) copies.set(SETTINGS, { settings: merged(copy.settings, ADDED_SETTINGS) });
  },
  prepareHome,
};

/** For a file that is no copy, but the agent's own. */
function prepareHome({ home, briefing }: SetupContext): void {
  if (briefing === undefined) return;
  const present = home.read(SETTINGS);
  const found = parseOrNothing(JSON_FORMAT, present?.bytes);
  const wanted: Table = merged(found ?? {}, ADDED_SETTINGS);
  if (isSame(wanted, found)) return;
  if (present && !found) home.moveAside(SETTINGS);
  home.write(SETTINGS, JSON_FORMAT.print(wanted));
}
