import { mkdirSync, writeFileSync } from "node:fs";
import type { FailureReason } from "../../core/contract/errors.js";
import type { RunDirectories } from "../../core/contract/run.js";
import { messageIn, type Adapter } from "../turn/adapter.js";
import { answerByPreset, checkPresetAgent, type PresetAgent, type PresetTurn } from "./preset-turn.js";
import { judgeTurn } from "../turn/verdict.js";
import { recordLine } from "./claude-events.js";

const title = "Claude Code";
const AGENT: PresetAgent = { name: "claude", title, npmPackage: "@anthropic-ai/claude-code" };

const ARGS = [
  ...["--print", "--verbose", "--output-format=stream-json"],
  // Nobody is there to ask, and the cage decides.
  "--permission-mode=bypassPermissions",
  // An earlier turn may have written the workspace's settings, hooks and servers.
  ...["--setting-sources=user", "--strict-mcp-config"],
];

const ENV = {
  // Without it, root may not skip the questions.
  IS_SANDBOX: "1",
  // Its ten retries would hide a wrong key for minutes.
  CLAUDE_CODE_MAX_RETRIES: "2",
  // Nothing runs between turns, and nothing in HOME lasts.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  CLAUDE_CODE_DISABLE_CRON: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
};

export const CLAUDE: Adapter = {
  title,
  check: (settings) => checkPresetAgent(AGENT, settings),
  sessionsIn: ({ home }) => `${home}/.claude/projects`,
  isSessionFile: (path, sessionId) => /^[\w-]+\/([\w-]+)\.jsonl$/.exec(path)?.[1] === sessionId,
  answer(question, start) {
    const { model, sessionId } = question;
    const turn: PresetTurn = {
      args: [...ARGS, ...(model ? [`--model=${model}`] : []), ...(sessionId ? [`--resume=${sessionId}`] : [])],
      env: ENV,
      dialect: { title, ifBroken: "`claude` is Claude Code", record: recordLine, messageIn },
      furnish,
      judge: (remains) => judgeTurn(remains, { title, reasonFor }),
    };
    return answerByPreset(AGENT, turn, question, start);
  },
};

/** Without the workspace's settings it would skip its instructions too. Those are only text, and it reads them caged. */
function furnish({ home, workspace }: RunDirectories): void {
  const files = ["CLAUDE.md", ".claude/CLAUDE.md"].map((name) => `@${workspace.replaceAll(" ", "\\ ")}/${name}\n`);
  mkdirSync(`${home}/.claude`, { recursive: true });
  writeFileSync(`${home}/.claude/CLAUDE.md`, files.join(""));
}

/** For a failure without an HTTP status. */
function reasonFor(said: string): FailureReason {
  if (/not logged in|\/login|api key/i.test(said)) return "auth";
  return /connect|timed out|malformed response|stream|overloaded/i.test(said) ? "network" : "other";
}
