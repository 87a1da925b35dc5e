// Builds the static helper into dist/native/ARCH/, beside the digest that the supervisor checks it against.
// usage: build-native.mjs [--arch x64|arm64] [--sanitize] [--out DIRECTORY]
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";

const root = join(import.meta.dirname, "..");
const { values } = parseArgs({
  options: { arch: { type: "string", default: process.arch }, sanitize: { type: "boolean" }, out: { type: "string" } },
});
const CROSS_COMPILERS = { x64: "x86_64-linux-gnu-gcc", arm64: "aarch64-linux-gnu-gcc" };
const COMMON = ["-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Wshadow", "-Wformat=2", "-Werror", "-pthread"];
const RELEASE = ["-O2", "-static-pie", "-fPIE", "-s", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2"];
const HARDENED = ["-fstack-protector-strong", "-fstack-clash-protection", "-Wl,-z,relro,-z,now"];
const TRIMMED = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"];
const SANITIZED = ["-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"];

const compiler = values.arch === process.arch ? (process.env.CC ?? "cc") : CROSS_COMPILERS[values.arch];
const directory = values.out ?? join(root, "dist", "native", values.arch);
const helper = join(directory, "runcage-helper");
const draft = `${helper}.${process.pid}`;
const sources = readdirSync(join(root, "native"), { recursive: true })
  .filter((name) => name.endsWith(".c"))
  .sort()
  .map((name) => join("native", name));
const flags = values.sanitize ? SANITIZED : [...RELEASE, ...HARDENED, ...TRIMMED];

mkdirSync(directory, { recursive: true });
const { status, error } = spawnSync(compiler, [...COMMON, ...flags, "-Inative", ...sources, "-o", draft], {
  cwd: root,
  stdio: "inherit",
});
if (status !== 0) {
  const cause = error ? `${compiler} could not be run (${error.code})` : `${compiler} failed`;
  console.error(`The helper was not built: ${cause}. It needs a C compiler and a static libc (Debian: gcc libc6-dev).`);
  process.exit(1);
}
writeFileSync(`${helper}.sha256`, `${createHash("sha256").update(readFileSync(draft)).digest("hex")}\n`);
renameSync(draft, helper);
