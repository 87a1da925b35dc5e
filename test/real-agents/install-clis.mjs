// Installs the agents and SDKs that the tests in slow/ start. They are too large to be development dependencies.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AGENT_CLIS } from "../support/agent-clis.js";

const dependencies = {
  "@anthropic-ai/claude-agent-sdk": "0.3.358",
  "@anthropic-ai/claude-code": "2.1.358",
  "@google/gemini-cli": "0.72.0",
  "@openai/codex-sdk": "0.169.0",
  "opencode-ai": "1.19.5",
};

mkdirSync(AGENT_CLIS, { recursive: true });
writeFileSync(join(AGENT_CLIS, "package.json"), JSON.stringify({ private: true, dependencies }));
// An install script may start its agent, and no agent is to run with a network.
execFileSync("npm", ["install", "--prefix", AGENT_CLIS, "--ignore-scripts", "--no-audit", "--no-fund"], {
  stdio: "inherit",
});
