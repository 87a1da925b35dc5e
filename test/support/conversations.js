import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { AGENT_CLIS, CODEX } from "./agent-clis.js";
import { startAnyModel } from "./any-model.js";
import { KEY, setUpHome } from "./codex.js";
import { backdate, scratch, SYSTEM_PATH, writeFiles } from "./home.js";

export const SESSION = "00000000-0000-4000-8000-000000000000";

/**
 * Runs the first line of its prompt in bash, and answers with what that printed. Its session, at `$session`, is its
 * prompts. `emit` writes a line of events.
 */
const FAKE_CLAUDE = `#!/bin/bash
prompt=$(cat)
session=$HOME/.claude/projects/work/${SESSION}.jsonl
mkdir -p "\${session%/*}"
printf '%s\\n' "$prompt" >>"$session"
exec 3>&1
emit() { printf '%s\\n' "$1" >&3; }
emit '{"type":"system","subtype":"init","session_id":"${SESSION}"}'
said=$(eval "\${prompt%%$'\\n'*}")
said=\${said//\\\\/\\\\\\\\}
said=\${said//\\"/\\\\\\"}
said=\${said//$'\\n'/\\\\n}
emit '{"type":"result","subtype":"success","is_error":false,"usage":{"input_tokens":7},"result":"'"\${said:-Done.}"'"}'
`;

/** A cage whose `claude` is the fake one, and a conversation in it. `say(script)` resolves to the answer. */
export async function setUpFakeTalk(config = {}, options = {}) {
  const bin = scratch();
  writeFiles(bin, { claude: FAKE_CLAUDE });
  // Nothing listens on the discard port, and the fake never calls its model.
  const model = { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: "http://127.0.0.1:9" };
  const env = { PATH: `${bin}:${SYSTEM_PATH}`, ...model, ...options.env };
  const made = await setUpHome({ profile: "tools", ...config }, { ...options, env });
  const talk = await made.cage.conversation({ agent: "claude" });
  const say = async (prompt, more) => (await talk.send({ prompt, ...more })).answer;
  return { ...made, stateDir: made.settings.stateDir, talk, say };
}

/** A cage that finds the three real agents, and a model for them. */
export async function setUpRealAgents(config = {}) {
  const model = await startAnyModel();
  onTestFinished(model.close);
  const modules = join(AGENT_CLIS, "node_modules");
  // Without its install script, Claude Code is found only in its platform's package.
  const bins = [`${modules}/@anthropic-ai/claude-code-linux-${process.arch}`, `${modules}/.bin`, join(CODEX, "..")];
  const env = {
    PATH: [...bins, SYSTEM_PATH].join(":"),
    ...{ OPENAI_API_KEY: KEY, ANTHROPIC_API_KEY: KEY, GEMINI_API_KEY: KEY },
    ...{ OPENAI_BASE_URL: `${model.origin}/v1`, ANTHROPIC_BASE_URL: model.origin },
    GOOGLE_GEMINI_BASE_URL: model.origin,
  };
  const made = await setUpHome({ profile: "tools", ...config }, { env });
  return { ...made, stateDir: made.settings.stateDir, model };
}

export const storedConversations = (stateDir) => readdirSync(`${stateDir}/conversations/v1`);

/** Makes it look as if nothing had used the conversation for eight days. */
export function abandon(stateDir, id) {
  backdate(8, `${stateDir}/conversations/v1/${id}/terms.json`);
}

/** The command lines of the processes that have this made-up home in their environment. */
export function processesIn(home) {
  const read = (pid, name) => {
    try {
      return readFileSync(`/proc/${pid}/${name}`, "utf8");
    } catch {
      return "";
    }
  };
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name) && read(name, "environ").includes(home))
    .map((pid) => read(pid, "cmdline"));
}
