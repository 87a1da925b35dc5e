import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

const root = join(import.meta.dirname, "../..");

/** Real agents call their makers' hosts, so they start only where the test runner has left them loopback alone. */
export const IS_ISOLATED = process.env.RUNCAGE_TEST_ISOLATED === "1";
export const CODEX = join(root, "node_modules/.bin/codex");
/** Where test/real-agents/install-clis.mjs puts the other agents. */
export const AGENT_CLIS = process.env.RUNCAGE_TEST_AGENT_CLIS ?? join(root, "build/agent-clis");
/** Where test/real-agents/install-tools.mjs puts Vite, pnpm and the like. */
export const NPM_TOOLS = join(root, "build/npm-tools");
/** Where it puts uv, Ruby, .NET and the like: a conda environment. */
export const CONDA_TOOLS = join(root, "build/conda-tools");

const MODULES = join(AGENT_CLIS, "node_modules");
// Without their install scripts, two of them are found only in their platform's package.
const BINS = [`@anthropic-ai/claude-code-linux-${process.arch}`, `opencode-linux-${process.arch}/bin`, ".bin"];
const SYSTEM = [dirname(process.execPath), "/usr/bin", "/bin"];
/** Finds all four agents. The Codex SDK brings an older Codex, so ours comes first. */
export const AGENTS_PATH = [dirname(CODEX), ...BINS.map((bin) => join(MODULES, bin)), ...SYSTEM].join(":");
export const HAS_AGENTS = IS_ISOLATED && existsSync(MODULES);
