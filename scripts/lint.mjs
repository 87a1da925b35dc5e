// Runs ESLint, Prettier and clang-format, and looks for circles between folders. Fails if any of them does.
// usage: lint.mjs [--fix]
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { findProgram, root, run } from "./common.mjs";
import { folderCircles } from "./lint/folder-circles.mjs";

const { fix } = parseArgs({ options: { fix: { type: "boolean" } } }).values;
const tool = (name, args) => run(join(root, "node_modules/.bin", name), args);

const passed = [
  await tool("eslint", ["--max-warnings=0", ...(fix ? ["--fix"] : []), "."]),
  await tool("prettier", ["--log-level=warn", fix ? "--write" : "--check", "."]),
  await formatC(),
  hasNoCircles(),
];
process.exitCode = passed.every(Boolean) ? 0 : 1;

function formatC() {
  if (!findProgram("clang-format")) {
    console.error("The C files were not checked: install clang-format.");
    return process.env.CI !== "true";
  }
  const files = ["native", "scripts", "test"].flatMap((directory) =>
    readdirSync(join(root, directory), { recursive: true })
      .filter((name) => /\.[ch]$/.test(name))
      .map((name) => join(directory, name)),
  );
  return run("clang-format", [...(fix ? ["-i"] : ["--dry-run", "--Werror"]), ...files]);
}

function hasNoCircles() {
  const circles = folderCircles();
  for (const circle of circles) console.error(`These folders import each other: ${circle}`);
  return circles.length === 0;
}
