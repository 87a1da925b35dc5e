import { build } from "esbuild";
import { isAscii } from "node:buffer";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { root } from "../common.mjs";
import { APART, fileOf, LEAVE_APART } from "./apart.mjs";

// Every bundle lies two levels below the root, as src/core/installation.ts does, which finds profiles/ from there.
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
const SDK_ENTRIES = ["sdks/claude-agent-sdk", "sdks/codex-sdk", "sdks/codex-launcher"];
const LIBC_NOTICE = `glibc

The helpers in dist/native/ are linked statically with the GNU C Library, which is under the GNU Lesser General Public
License, version 2.1 or later. \`npm run build\` in runcage's sources links them with a version of your choice.
`;

/** Bundles the library and the command, with the licences of the packages that went into them. */
export async function bundle() {
  mkdirSync(join(root, "dist"), { recursive: true });
  rmSync(join(root, "dist/lib"), { recursive: true, force: true });
  const inputs = (await Promise.all([bundleLibrary(), bundleCli(), ...Object.keys(APART).map(bundleApart)])).flat();
  const packages = new Set(inputs.flatMap((path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []));
  const notices = [...packages].sort().map((name) => `${name}\n\n${licenceOf(name)}`);
  writeFileSync(join(root, "dist/THIRD-PARTY.txt"), [...notices, LIBC_NOTICE].join("\n\n"));
}

export async function writeSchemas() {
  const { configJsonSchema } = await importSource("core/config/schema");
  const { eventsJsonSchema } = await importSource("cli/events-schema");
  mkdirSync(join(root, "dist"), { recursive: true });
  for (const [name, schema] of Object.entries({ config: configJsonSchema(), events: eventsJsonSchema() }))
    writeFileSync(join(root, `dist/${name}.schema.json`), `${JSON.stringify(schema, null, 2)}\n`);
}

/** A start reads `profiles/` unchecked, so no build passes with a file that does not fit its schema. */
export async function checkProfiles() {
  const { profileProblems } = await importSource("inspect/profiles");
  const problems = await profileProblems();
  const messages = problems.map(({ message }) => message);
  if (messages.length > 0) throw new Error(messages.join("\n"));
}

async function importSource(name) {
  const outfile = join(root, "build/schema", `${basename(name)}.mjs`);
  await build({ ...COMMON, entryPoints: [`src/${name}.ts`], outfile, format: "esm" });
  return import(outfile);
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

async function bundleApart(name) {
  const stdin = { contents: APART[name], resolveDir: root };
  const { metafile } = await build({ ...COMMON, stdin, outfile: `dist/lib/${fileOf(name)}`, format: "cjs" });
  return Object.keys(metafile.inputs);
}

async function bundleLibrary() {
  // In one ES module, the built-in modules that lazy code imports would be hoisted and loaded at once.
  const { metafile } = await build({
    ...COMMON,
    entryPoints: ["index", ...SDK_ENTRIES].map((name) => `src/${name}.ts`),
    entryNames: "[name]",
    outdir: "dist/lib",
    format: "esm",
    splitting: true,
    plugins: [LEAVE_APART],
  });
  return Object.keys(metafile.inputs);
}

/** One function that takes `require`, because Node starts CommonJS without setting up its ES module loader. */
async function bundleCli() {
  const directory = join(root, "dist/cli");
  const { outputFiles, metafile } = await build({
    ...COMMON,
    entryPoints: ["src/cli/main.ts"],
    write: false,
    plugins: [LEAVE_APART],
    format: "cjs",
    minifyWhitespace: true,
    lineLimit: 200,
    define: { "import.meta.dirname": "__dirname" },
    supported: { "dynamic-import": false },
  });
  const text = `(function (require, __dirname) {${outputFiles[0].text}})`;
  if (!isAscii(Buffer.from(text)))
    throw new Error("The launcher reads the bundle as ASCII. Escape the other characters.");
  const digest = createHash("sha256").update(text).digest("hex").slice(0, 16);
  const launcher = readFileSync(join(import.meta.dirname, "launcher.cjs"), "utf8").replace("BUNDLE_DIGEST", digest);
  mkdirSync(directory, { recursive: true });
  for (const name of readdirSync(directory))
    if (name.includes(".cache") && !name.startsWith(digest)) rmSync(join(directory, name));
  writeFileSync(join(directory, "bundle.js"), text);
  writeFileSync(join(directory, "runcage.cjs"), launcher, { mode: 0o755 });
  return Object.keys(metafile.inputs);
}
