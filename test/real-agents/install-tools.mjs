// Installs the npm packages that the tests in tools/slow/ start. They are too large to be development dependencies.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { NPM_TOOLS } from "../support/agent-clis.js";

const dependencies = { "playwright-core": "1.66.1", pnpm: "10.34.10", vite: "6.4.6", vitest: "3.2.7" };

mkdirSync(NPM_TOOLS, { recursive: true });
writeFileSync(join(NPM_TOOLS, "package.json"), JSON.stringify({ private: true, dependencies }));
execFileSync("npm", ["install", "--prefix", NPM_TOOLS, "--ignore-scripts", "--no-audit", "--no-fund"], {
  stdio: "inherit",
});
