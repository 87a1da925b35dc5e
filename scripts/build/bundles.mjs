import { build } from "esbuild";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../common.mjs";

// Every bundle lies two levels below the root, as src/config/installation.ts does, which finds profiles/ from there.
const COMMON = {
  absWorkingDir: root,
  bundle: true,
  platform: "node",
  target: "node20.12",
  external: ["koffi"],
  // jsonc-parser's main file is a UMD wrapper whose requires a bundler cannot follow.
  mainFields: ["module", "main"],
  logLevel: "warning",
};

export async function bundleLibrary() {
  if (!existsSync(join(root, "src/index.ts"))) return;
  rmSync(join(root, "dist/lib"), { recursive: true, force: true });
  // In one ES module, the built-in modules that lazy code imports would be hoisted and loaded at once.
  await build({ ...COMMON, entryPoints: ["src/index.ts"], outdir: "dist/lib", format: "esm", splitting: true });
}

/** CommonJS, because Node starts it without setting up its ES module loader. */
export async function bundleCli() {
  if (!existsSync(join(root, "src/cli/main.ts"))) return;
  const outfile = join(root, "dist/cli/runcage.cjs");
  const { outputFiles } = await build({
    ...COMMON,
    entryPoints: ["src/cli/main.ts"],
    outfile,
    write: false,
    format: "cjs",
    define: { "import.meta.dirname": "__dirname" },
    supported: { "dynamic-import": false },
  });
  mkdirSync(join(root, "dist/cli"), { recursive: true });
  writeFileSync(outfile, `#!/usr/bin/env node\n${outputFiles[0].text.replace(/^#!.*\n/, "")}`, { mode: 0o755 });
}

export async function writeConfigSchema() {
  if (!existsSync(join(root, "src/config/json-schema.ts"))) return;
  const outfile = join(root, "build/schema/json-schema.mjs");
  await build({ ...COMMON, entryPoints: ["src/config/json-schema.ts"], outfile, format: "esm" });
  const { configJsonSchema } = await import(outfile);
  mkdirSync(join(root, "dist"), { recursive: true });
  writeFileSync(join(root, "dist/config.schema.json"), `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
}
