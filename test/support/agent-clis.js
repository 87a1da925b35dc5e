import { join } from "node:path";

const root = join(import.meta.dirname, "../..");

/** Real agents call their makers' hosts, so they start only where the test runner has left them loopback alone. */
export const IS_ISOLATED = process.env.RUNCAGE_TEST_ISOLATED === "1";
export const CODEX = join(root, "node_modules/.bin/codex");
/** Where test/real-agents/install-clis.mjs puts the other agents. */
export const AGENT_CLIS = process.env.RUNCAGE_TEST_AGENT_CLIS ?? join(root, "build/agent-clis");
/** Where test/real-agents/install-tools.mjs puts Vite, pnpm and the like. */
export const NPM_TOOLS = join(root, "build/npm-tools");
