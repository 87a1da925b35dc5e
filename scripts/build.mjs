// Builds everything under dist/.
// usage: build.mjs [--no-types] [--all-architectures]
import { rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { bundle, checkProfiles, writeSchemas } from "./build/bundles.mjs";
import { warmUpCli } from "./build/warm-up.mjs";
import { mustRun, root } from "./common.mjs";

const { values } = parseArgs({
  options: { "no-types": { type: "boolean" }, "all-architectures": { type: "boolean" } },
});
const architectures = values["all-architectures"] ? ["x64", "arm64"] : [process.arch];
const node = (script, ...args) => mustRun(process.execPath, [join(root, script), ...args]);

const results = await Promise.allSettled([
  ...architectures.map((arch) => node("scripts/build-native.mjs", "--arch", arch)),
  bundle(),
  writeSchemas(),
  checkProfiles(),
  values["no-types"] || writeTypes(),
]);
for (const { reason } of results.filter(({ status }) => status === "rejected")) {
  console.error(`The build failed: ${reason.message}`);
  process.exitCode = 1;
}

if (!process.exitCode) warmUpCli();

function writeTypes() {
  rmSync(join(root, "dist/types"), { recursive: true, force: true });
  // Checking is the job of `npm run typecheck`, and would double the time of an install.
  return node("node_modules/typescript/bin/tsc", "--noCheck");
}
