// Builds the static helper into dist/native/ARCH/, beside the digest that the supervisor checks it against.
// usage: build-native.mjs [--arch x64|arm64] [--sanitize] [--out DIRECTORY]
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { root } from "./common.mjs";

const { values } = parseArgs({
  options: { arch: { type: "string", default: process.arch }, sanitize: { type: "boolean" }, out: { type: "string" } },
});
const CROSS_COMPILERS = { x64: "x86_64-linux-gnu-gcc", arm64: "aarch64-linux-gnu-gcc" };
const CROSS_PACKAGES = {
  x64: "gcc-x86-64-linux-gnu libc6-dev-amd64-cross",
  arm64: "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
};
const COMMON = ["-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Wshadow", "-Wformat=2", "-Werror", "-pthread"];
const RELEASE = ["-O2", "-static-pie", "-fPIE", "-s", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2"];
const HARDENED = ["-fstack-protector-strong", "-fstack-clash-protection", "-Wl,-z,relro,-z,now"];
const TRIMMED = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"];
const SANITIZED = ["-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"];

const compiler = values.arch === process.arch ? (process.env.CC ?? "cc") : CROSS_COMPILERS[values.arch];
const directory = resolve(values.out ?? join(root, "dist", "native", values.arch));
const helper = join(directory, "runcage-helper");
const files = readdirSync(join(root, "native"), { recursive: true })
  .filter((name) => /\.[ch]$/.test(name))
  .sort()
  .map((name) => join("native", name));
const flags = values.sanitize ? SANITIZED : [...RELEASE, ...HARDENED, ...TRIMMED];
const args = [...COMMON, ...flags, "-Inative", ...files.filter((name) => name.endsWith(".c"))];

// The stamp ties a helper's digest to what it was made from, so that an unchanged one is not compiled again.
const stampFile = join(root, "build", "stamps", digest(helper));
const inputs = digest(JSON.stringify([compiler, args, files.map((name) => readFileSync(join(root, name), "utf8"))]));
if (!isCurrent()) compile();

function isCurrent() {
  if (![helper, `${helper}.sha256`, stampFile].every((path) => existsSync(path))) return false;
  return readFileSync(stampFile, "utf8") === inputs + digest(readFileSync(helper));
}

function compile() {
  const draft = `${helper}.${process.pid}`;
  mkdirSync(directory, { recursive: true });
  const { status, error } = spawnSync(compiler, [...args, "-o", draft], { cwd: root, stdio: "inherit" });
  if (status !== 0) {
    const cause = error ? `${compiler} could not be run (${error.code})` : `${compiler} failed`;
    const packages = values.arch === process.arch ? "gcc libc6-dev" : CROSS_PACKAGES[values.arch];
    console.error(`The helper was not built: ${cause}. It needs a C compiler and a static libc (Debian: ${packages}).`);
    process.exit(1);
  }
  const built = digest(readFileSync(draft));
  writeFileSync(`${helper}.sha256`, `${built}\n`);
  renameSync(draft, helper);
  mkdirSync(dirname(stampFile), { recursive: true });
  writeFileSync(stampFile, inputs + built);
}

function digest(data) {
  return createHash("sha256").update(data).digest("hex");
}
