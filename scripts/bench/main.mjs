// Measures runcage against its goals, as a user in a made-up home, with no network but loopback.
// usage: main.mjs [--no-build] [--rounds FACTOR] [--rivals DIRECTORY] [--json FILE] [ROW...]
// --rivals names a directory in which `npm install @anthropic-ai/sandbox-runtime` was run.
import { build } from "esbuild";
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg, release } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { mustRun, root, run } from "../common.mjs";
import { loopbackOnly } from "../test/groups.mjs";
import { AS_USER, stageForUser } from "../test/user.mjs";
import { formatTable } from "./table.mjs";

const ROWS = [
  "warm",
  "root",
  "cli",
  "large",
  "survey",
  "undo",
  "checkout",
  "jobs",
  "calls",
  "daily",
  "stdout",
  "concurrent",
  "proxy",
  "defaults",
];
const OPTIONS = {
  "no-build": { type: "boolean" },
  rounds: { type: "string", default: "1" },
  rivals: { type: "string" },
  json: { type: "string" },
};

const { values, positionals } = parseArgs({ allowPositionals: true, options: OPTIONS });
const unknown = positionals.find((name) => !ROWS.includes(name));
if (unknown !== undefined) refuse(`There is no row "${unknown}". The rows are ${ROWS.join(", ")}.`);
if (!(Number(values.rounds) > 0)) refuse("--rounds multiplies each row's number of rounds. Write it like 0.5 or 3.");

await buildAll();
const scratch = mkdtempSync("/var/tmp/runcage-bench-");
chmodSync(scratch, 0o755);
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
const stage = stageForUser(scratch);
const namespace = loopbackOnly();

const machine = `${availableParallelism()} x ${cpus()[0]?.model}, Linux ${release()}, Node ${process.version}`;
console.log(`${machine}, load ${loadavg()[0].toFixed(1)}. Medians of interleaved rounds.`);
const lines = [];
for (const name of positionals.length > 0 ? positionals : ROWS) lines.push(...(await measure(name)));
console.log(formatTable(lines));
if (values.json) writeFileSync(values.json, `${JSON.stringify({ machine, lines }, null, 2)}\n`);

async function buildAll() {
  if (!values["no-build"]) await mustRun(process.execPath, ["scripts/build.mjs", "--no-types"]);
  // Two levels below the root, like every bundle.
  const bundle = { absWorkingDir: root, bundle: true, platform: "node", format: "esm", external: ["koffi"] };
  await build({ ...bundle, entryPoints: ["scripts/bench/internals.mjs"], outfile: "build/bench/internals.mjs" });
  await mustRun("cc", ["-O2", "-Wall", "-Wextra", "-Werror", "-o", "build/bench/getdents", "scripts/bench/getdents.c"]);
}

/** Each row has a process of its own, since the time that a spawn takes grows with the size of its parent. */
async function measure(row) {
  console.error(`Measuring ${row}, after ${Math.round(process.uptime())} s...`);
  const rivals = resolve(values.rivals ?? stage.checkout);
  const task = { row, directory: stage.home, factor: Number(values.rounds), rivals, isolated: !namespace.unavailable };
  const script = join(stage.checkout, "scripts/bench/row.mjs");
  const [program, ...args] = [
    ...(row === "root" ? [] : (namespace.prefix ?? AS_USER)),
    stage.node,
    script,
    JSON.stringify(task),
  ];
  const env = { PATH: stage.userEnv.PATH ?? process.env.PATH };
  const result = join(stage.home, `${row}.json`);
  if ((await run(program, args, { cwd: stage.home, env })) && existsSync(result)) {
    return JSON.parse(readFileSync(result, "utf8")).map((line) => ({ row, ...line }));
  }
  process.exitCode = 1;
  return [{ row, work: "failed: see above" }];
}

function refuse(message) {
  console.error(message);
  process.exit(1);
}
