// Builds each target in test/fuzz/ and runs it for a while: a C file with libFuzzer against the helper's sources, and a
// script, which takes its seed and bounds as JSON, against the supervisor's. With a seed and a number of runs, each
// target gets the same inputs every time. Without, it gets new ones for some seconds.
// usage: fuzz.mjs [--seed N] [--runs N | --seconds N] [NAME...]
import { build } from "esbuild";
import { randomInt } from "node:crypto";
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync } from "node:fs";
import { join, parse } from "node:path";
import { parseArgs } from "node:util";
import { nativeSources } from "./build/native-sources.mjs";
import { mustRun, root, run, scratchDirectory } from "./common.mjs";
import { AS_USER } from "./test/user.mjs";

const FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-O1", "-g", "-pthread", "-Inative"];
const SANITIZERS = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"];
// libFuzzer steers by coverage, so it repeats only if that does. Compared values include addresses.
const REPEATABLE = [
  "-fno-sanitize-coverage=trace-cmp,stack-depth",
  "-fsanitize-coverage-ignorelist=test/fuzz/no-feedback.txt",
];
/** A script's run starts git, and takes about as long as so many of libFuzzer's. */
const SCRIPT_COST = 50;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: "string" }, runs: { type: "string" }, seconds: { type: "string" } },
});
const seed = wholeNumber("seed") ?? randomInt(1, 2 ** 31);
const runs = wholeNumber("runs");
const seconds = wholeNumber("seconds") ?? (runs ? undefined : 10);
if (runs && seconds) throw new Error("Give --runs or --seconds, not both.");
const sources = nativeSources(root).helper.filter((path) => path !== "native/main.c");
const targets = readdirSync(join(root, "test/fuzz")).filter((name) => /\.(c|mjs)$/.test(name));
const names = positionals.length > 0 ? positionals : targets.map((name) => parse(name).name);
if (names.length === 0) throw new Error("test/fuzz/ holds no target.");

for (const name of names) if (!(await fuzz(name))) process.exitCode = 1;

function wholeNumber(option) {
  const text = values[option];
  if (text === undefined) return undefined;
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${option} takes a whole number from 1 up, not "${text}".`);
  return Number(text);
}

async function fuzz(name) {
  const directory = scratchDirectory("fuzz");
  const work = join(directory, "work");
  const [seeds, corpus] = [join(root, "test/fuzz", name), join(work, "corpus")];
  mkdirSync(corpus, { recursive: true });
  if (existsSync(seeds)) cpSync(seeds, corpus, { recursive: true });
  for (const path of [work, corpus]) chmodSync(path, 0o777);

  const target = join(directory, name);
  const command = targets.includes(`${name}.mjs`) ? await bundle(name, target) : await compile(name, target, corpus);
  console.log(`Fuzzing ${name} for ${runs ? `${runs} runs` : `${seconds} s`}, with seed ${seed}`);
  const [program, ...args] = [...AS_USER, ...command];
  if (await run(program, args, { cwd: work })) return true;
  const kept = join(root, "build/fuzz", name);
  cpSync(work, kept, { recursive: true });
  console.error(`${name} failed. Its input is in ${kept}.`);
  return false;
}

async function compile(name, target, corpus) {
  const flags = [...FLAGS, ...SANITIZERS, ...(runs ? REPEATABLE : [])];
  await mustRun("clang", [...flags, `test/fuzz/${name}.c`, ...sources, "-o", target]);
  // libFuzzer would reload its corpus by the clock.
  const bounds = runs ? [`-runs=${runs}`, "-reload=0"] : [`-max_total_time=${seconds}`];
  return [target, `-seed=${seed}`, ...bounds, "-timeout=20", "-verbosity=0", "-print_final_stats=1", corpus];
}

async function bundle(name, target) {
  const [entry, outfile] = [join(root, `test/fuzz/${name}.mjs`), `${target}.mjs`];
  await build({ entryPoints: [entry], outfile, bundle: true, platform: "node", format: "esm" });
  return [process.execPath, outfile, JSON.stringify({ seed, runs: runs && Math.ceil(runs / SCRIPT_COST), seconds })];
}
