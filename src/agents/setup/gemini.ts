import type { Copy } from "../inherit/collect.js";
import { JSON_FORMAT } from "../inherit/formats.js";
import type { Table } from "../inherit/values.js";
import { hookFor } from "./hook.js";
import type { AgentPart } from "./stage.js";

const EXTENSION = ".gemini/extensions/runcage";
const hooks = Object.fromEntries(["SessionStart", "AfterTool"].map((event) => [event, [{ hooks: [hookFor(event)] }]]));

/** Gemini CLI takes no settings by argument, and system settings only from root. An extension adds to the user's. */
export const GEMINI: AgentPart = {
  files: [
    [`${EXTENSION}/gemini-extension.json`, jsonFile({ name: "runcage", version: "1.0.0" })],
    [`${EXTENSION}/hooks/hooks.json`, jsonFile({ hooks })],
  ],
};

function jsonFile(table: Table): Copy {
  return { bytes: Buffer.from(JSON_FORMAT.print(table)), executable: false };
}
