// Builds the static helper and the preloaded library into dist/native/ARCH/, each beside the digest that it is checked against.
// usage: build-native.mjs [--arch x64|arm64] [--sanitize] [--out DIRECTORY]
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { C_FLAGS, nativeSources, PRELOAD_FLAGS } from "./build/native-sources.mjs";
import { root } from "./common.mjs";

const { values } = parseArgs({
  options: { arch: { type: "string", default: process.arch }, sanitize: { type: "boolean" }, out: { type: "string" } },
});
const CROSS_COMPILERS = { x64: "x86_64-linux-gnu-gcc", arm64: "aarch64-linux-gnu-gcc" };
const CROSS_PACKAGES = {
  x64: "gcc-x86-64-linux-gnu libc6-dev-amd64-cross",
  arm64: "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
};
const WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Wformat=2", "-Werror"];
const RELEASE = ["-O2", "-static-pie", "-fPIE", "-s", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2"];
const HARDENED = ["-fstack-protector-strong", "-fstack-clash-protection", "-Wl,-z,relro,-z,now"];
const TRIMMED = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"];
const SANITIZED = ["-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"];

const compiler = values.arch === process.arch ? (process.env.CC ?? "cc") : CROSS_COMPILERS[values.arch];
const directory = resolve(values.out ?? join(root, "dist", "native", values.arch));
const sources = nativeSources(root);
const helperFlags = values.sanitize ? SANITIZED : [...RELEASE, ...HARDENED, ...TRIMMED];
build(join(directory, "runcage-preload.so"), PRELOAD_FLAGS, sources.preload);
build(join(directory, "runcage-helper"), ["-pthread", ...helperFlags], sources.helper);

/** A stamp ties the file's digest to what it was made from, so that an unchanged one is not compiled again. */
function build(file, flags, units) {
  const args = [...C_FLAGS, ...WARNINGS, ...flags, ...units];
  const texts = [...sources.headers, ...units].map((name) => readFileSync(join(root, name), "utf8"));
  const inputs = digest(JSON.stringify([compiler, args, texts]));
  const stampFile = join(root, "build", "stamps", digest(file));
  const isWhole = [file, `${file}.sha256`, stampFile].every((path) => existsSync(path));
  if (isWhole && readFileSync(stampFile, "utf8") === inputs + digest(readFileSync(file))) return;
  const built = compile(file, args);
  mkdirSync(dirname(stampFile), { recursive: true });
  writeFileSync(stampFile, inputs + built);
}

function compile(file, args) {
  const draft = `${file}.${process.pid}`;
  mkdirSync(directory, { recursive: true });
  const { status, error } = spawnSync(compiler, [...args, "-o", draft], { cwd: root, stdio: "inherit" });
  if (status !== 0) {
    const cause = error ? `${compiler} could not be run (${error.code})` : `${compiler} failed`;
    const packages = values.arch === process.arch ? "gcc libc6-dev" : CROSS_PACKAGES[values.arch];
    console.error(`The helper was not built: ${cause}. It needs a C compiler and a static libc (Debian: ${packages}).`);
    process.exit(1);
  }
  const built = digest(readFileSync(draft));
  writeFileSync(`${file}.sha256`, `${built}\n`);
  renameSync(draft, file);
  return built;
}

function digest(data) {
  return createHash("sha256").update(data).digest("hex");
}
