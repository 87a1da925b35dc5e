// Installs the programs that the tests in tools/slow/ start. They are too large to be development dependencies.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CONDA_TOOLS, NPM_TOOLS } from "../support/agent-clis.js";

const TOOLS = { "playwright-core": "1.66.1", pnpm: "10.34.10", vite: "6.4.6", vitest: "3.2.7" };
// Apart from the others, as their commands have the same names.
const MANAGERS = {
  "@yarnpkg/cli-dist": "4.19.0",
  bun: `npm:@oven/bun-linux-${process.arch === "arm64" ? "aarch64" : "x64"}@1.5.0`,
  corepack: "0.34.6",
  "pnpm-11": "npm:pnpm@11.29.1",
  "pnpm-12": "npm:pnpm@12.31.0",
};
const FROM_CONDA = ["dotnet-sdk", "go-nocgo", "micromamba", "mise", "ruby", "sccache>=0.10", "uv"];

const run = (program, ...args) => execFileSync(program, args, { stdio: "inherit" });

function install(directory, dependencies) {
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, "package.json"), JSON.stringify({ private: true, dependencies }));
  run("npm", "install", "--prefix", directory, "--ignore-scripts", "--no-audit", "--no-fund");
}

install(NPM_TOOLS, TOOLS);
install(join(NPM_TOOLS, "managers"), MANAGERS);
// It puts the native program in the place of a placeholder.
run(process.execPath, join(NPM_TOOLS, "managers/node_modules/pnpm-12/install.js"));

if (!existsSync(CONDA_TOOLS)) {
  const channel = ["--override-channels", "--channel", "conda-forge"];
  // pnpm 11 needs a current Node.
  run("micromamba", "create", "--quiet", "--yes", "--prefix", CONDA_TOOLS, ...channel, ...FROM_CONDA, "nodejs>=24");
}
