import { onTestFinished } from "vitest";
import { CODEX } from "./agent-clis.js";
import { KEY, setUpHome } from "./codex.js";
import { startModel } from "./model-server.js";

/** A cage with the real Codex and a scripted model. `ask(replies, options?)` runs one script. */
export async function setUpCodex({ codex, ...config } = {}, { accepts, ...options } = {}) {
  const model = await startModel({ accepts });
  onTestFinished(model.close);
  const key = codex?.authFile ? {} : { apiKeyEnv: "MODEL_KEY" };
  const full = {
    profile: "tools",
    scope: "off",
    ...config,
    codex: { binary: CODEX, baseUrl: model.baseUrl, model: "gpt-5.5", ...key, ...codex },
  };
  const made = await setUpHome(full, { ...options, env: { MODEL_KEY: KEY, ...options.env } });
  const ask = (replies, more) => made.cage.codex({ prompt: model.script(...replies), ...more });
  return { ...made, config: full, model, ask };
}
