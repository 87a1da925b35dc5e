// Builds everything under dist/.
// usage: build.mjs [--no-types] [--all-architectures]
import { join } from "node:path";
import { parseArgs } from "node:util";
import { bundleCli, bundleLibrary, writeConfigSchema } from "./build/bundles.mjs";
import { mustRun, root } from "./common.mjs";

const { values } = parseArgs({
  options: { "no-types": { type: "boolean" }, "all-architectures": { type: "boolean" } },
});
const architectures = values["all-architectures"] ? ["x64", "arm64"] : [process.arch];
const node = (script, ...args) => mustRun(process.execPath, [join(root, script), ...args]);

const results = await Promise.allSettled([
  ...architectures.map((arch) => node("scripts/build-native.mjs", "--arch", arch)),
  bundleLibrary(),
  bundleCli(),
  writeConfigSchema(),
  values["no-types"] || node("node_modules/typescript/bin/tsc"),
]);
for (const { reason } of results.filter(({ status }) => status === "rejected")) {
  console.error(`The build failed: ${reason.message}`);
  process.exitCode = 1;
}
