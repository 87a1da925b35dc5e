import { build } from "esbuild";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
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
  metafile: true,
  logLevel: "warning",
};
const LIBC_NOTICE = `glibc

The helpers in dist/native/ are linked statically with the GNU C Library, which is under the GNU Lesser General Public
License, version 2.1 or later. \`npm run build\` in runcage's sources links them with a version of your choice.
`;

/** Bundles the library and the command, with the licences of the packages that went into them. */
export async function bundle() {
  mkdirSync(join(root, "dist"), { recursive: true });
  const inputs = (await Promise.all([bundleLibrary(), bundleCli()])).flat();
  const packages = new Set(inputs.flatMap((path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []));
  const notices = [...packages].sort().map((name) => `${name}\n\n${licenceOf(name)}`);
  writeFileSync(join(root, "dist/THIRD-PARTY.txt"), [...notices, LIBC_NOTICE].join("\n\n"));
}

export async function writeConfigSchema() {
  const outfile = join(root, "build/schema/json-schema.mjs");
  await build({ ...COMMON, entryPoints: ["src/config/json-schema.ts"], outfile, format: "esm" });
  const { configJsonSchema } = await import(outfile);
  mkdirSync(join(root, "dist"), { recursive: true });
  writeFileSync(join(root, "dist/config.schema.json"), `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
}

function licenceOf(name) {
  const directory = join(root, "node_modules", name);
  return readFileSync(
    join(
      directory,
      readdirSync(directory).find((file) => /^licen[cs]e/i.test(file)),
    ),
    "utf8",
  );
}

async function bundleLibrary() {
  rmSync(join(root, "dist/lib"), { recursive: true, force: true });
  // In one ES module, the built-in modules that lazy code imports would be hoisted and loaded at once.
  const { metafile } = await build({
    ...COMMON,
    entryPoints: ["src/index.ts"],
    outdir: "dist/lib",
    format: "esm",
    splitting: true,
  });
  return Object.keys(metafile.inputs);
}

/** CommonJS, because Node starts it without setting up its ES module loader. */
async function bundleCli() {
  const outfile = join(root, "dist/cli/runcage.cjs");
  const { outputFiles, metafile } = await build({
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
  return Object.keys(metafile.inputs);
}
