import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { cageIn } from "./cage.js";
import { makeHome, scratch, writeFiles } from "./home.js";

export const KEY = "made-up-key-for-the-model";
/** Runs its prompt as a bash script, with `$last` naming the last-message file. */
export const FAKE_CODEX = '#!/bin/bash\nlast=${*: -2:1}\nIFS= read -rd "" prompt\neval "$prompt"\n';

export const message = (text) => ({ type: "item.completed", item: { id: "message", type: "agent_message", text } });
export const COMPLETED = { type: "turn.completed", usage: { input_tokens: 7, output_tokens: 3 } };

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
/** Lines for a fake Codex. They use only bash's built-in commands, which is all that `text` can run. */
export const emit = (...events) => `printf '%s\\n' ${events.map((event) => quote(JSON.stringify(event))).join(" ")}`;
export const leave = (text) => `printf %s ${quote(text)} >"$last"`;
export const answer = (text) => `${emit(message(text), COMPLETED)}; ${leave(text)}`;

/** A cage in a made-up home, with `files` added to that home. */
export function setUpHome(config, { files = {}, ...options } = {}) {
  const place = makeHome();
  writeFiles(place.home, files);
  return cageIn(place, config, options);
}

/** A cage with the fake Codex, and `play(script, options?)` to run one. */
export async function setUpFake({ codex, ...config } = {}, options = {}) {
  const bin = scratch();
  writeFiles(bin, { codex: FAKE_CODEX });
  const key = codex?.authFile ? {} : { apiKeyEnv: "MODEL_KEY" };
  const made = await setUpHome(
    // Nothing listens on the discard port, and no fake Codex calls its model.
    {
      profile: "tools",
      ...config,
      codex: { binary: join(bin, "codex"), baseUrl: "http://127.0.0.1:9/v1", ...key, ...codex },
    },
    { ...options, env: { MODEL_KEY: KEY, ...options.env } },
  );
  return { ...made, play: (script, more) => made.cage.codex({ prompt: script, ...more }) };
}

/** Resolves to the error with which a promise rejects. */
export function failureOf(promise) {
  return promise.then(
    (reply) => Promise.reject(new Error(`Expected a failure, got ${JSON.stringify(reply)}`)),
    (error) => error,
  );
}

/** What is left under the default `workspaceRoot`. */
export function leftovers(home) {
  const root = join(home, ".local/state/runcage/runs");
  return existsSync(root) ? readdirSync(root).filter((name) => /^(run|kept)-/.test(name)) : [];
}
