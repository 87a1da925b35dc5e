import { execa } from "execa";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../common.mjs";
import { loopbackOnly } from "../test/groups.mjs";
import { IS_ROOT } from "../test/user.mjs";
import { escapePattern } from "./markers/markers.mjs";
import { MARK } from "./reporter.mjs";

const REPORTER = "--reporter=./scripts/mutate/reporter.mjs";
const VITEST = ["node_modules/vitest/vitest.mjs", "run", "--configLoader=native", REPORTER];
// With a guard off, a test must have no network and no other process to reach, and leave nothing running.
const APART = ["--pid", "--fork", "--mount-proc", "--kill-child", "--ipc"];
/** A shell that waits also reaps orphans. */
const AS_INIT = ["sh", "-c", '"$@"; exit', "sh"];
const NO_TITLE = "--testNamePattern=^$";

/** Runs the probes' tests in a copy. Resolves to a map from each probe to the results of the pass that it was in. */
export async function runTests(copy, probes) {
  const results = new Map();
  for (const batch of batches(probes, (probe) => [groupOf(probe), probe.landlockAbi])) {
    const titles = batch.map(({ test }) => `${escapePattern(test[1])}$`);
    const result = await runBatch(copy, batch[0], [`--testNamePattern=${titles.join("|")}`, ...filesOf(batch)]);
    for (const probe of batch) results.set(probe, result);
  }
  return results;
}

/** Loads the probes' test files in the checkout, and runs no test. */
export async function listTests(probes) {
  const results = [{ tests: probes.filter(isInGuest).filter(isInText).map(asTest), broken: [] }];
  for (const batch of batches(
    probes.filter((probe) => !isInGuest(probe)),
    groupOf,
  )) {
    const env = { RUNCAGE_TEST_GROUP: groupOf(batch[0]) };
    const args = [...VITEST, "--no-isolate", NO_TITLE, ...filesOf(batch)];
    results.push(await collect([process.execPath, ...args], { cwd: root, env }));
  }
  return { tests: results.flatMap(({ tests }) => tests), broken: results.flatMap(({ broken }) => broken) };
}

export function isInGuest(probe) {
  return groupOf(probe) === "guest";
}

// A guest's test file refuses to load anywhere else, so its titles are taken from its text.
function isInText({ test: [file, title] }) {
  const quoted = readFileSync(join(root, file), "utf8").matchAll(/\("(.+)", (?:async )?\(/g);
  return [...quoted].some(([, text]) => new RegExp(`^${escapePattern(text).replaceAll("%s", ".+")}$`).test(title));
}

function asTest({ test: [file, title] }) {
  return { file, title };
}

function runBatch({ path: cwd, stage }, probe, args) {
  const group = groupOf(probe);
  if (group === "guest") {
    const guest = [process.execPath, join(cwd, "scripts/guest.mjs"), "6.12", "--"];
    return collect([...guest, "node", "scripts/test.mjs", "--no-build", REPORTER, ...args], { cwd });
  }
  if (group === "root" && !IS_ROOT) throw new Error(`${probe.name} needs root. Run as root, or name other probes.`);
  const { prefix, env, unavailable } = group === "root" ? { prefix: ["unshare", "--net"] } : loopbackOnly();
  if (unavailable) throw new Error(`The probes cannot run, because ${unavailable}.`);
  const moduleCache = join(stage.home, `modules-${group}`);
  const cap = probe.landlockAbi && { RUNCAGE_MAX_LANDLOCK_ABI: String(probe.landlockAbi) };
  return collect([...prefix.toSpliced(1, 0, ...APART), ...AS_INIT, stage.node, ...VITEST, ...args], {
    cwd,
    env: {
      ...(group !== "root" && stage.userEnv),
      ...env,
      ...cap,
      RUNCAGE_TEST_GROUP: group,
      RUNCAGE_TEST_MODULE_CACHE: moduleCache,
    },
  });
}

async function collect([program, ...args], options) {
  const { stdout, stderr } = await execa(program, args, { ...options, reject: false, stdin: "ignore" });
  const line = stdout.split("\n").findLast((each) => each.startsWith(MARK));
  if (!line) throw new Error(`vitest gave no results:\n${stdout}\n${stderr}`);
  return JSON.parse(line.slice(MARK.length));
}

function groupOf({ test }) {
  return /^test\/(root|guest|real-agents)\//.exec(test[0])?.[1] ?? "user";
}

function filesOf(probes) {
  return [...new Set(probes.map(({ test }) => test[0]))];
}

function batches(probes, keyOf) {
  const keys = probes.map((probe) => String(keyOf(probe)));
  return [...new Set(keys)].map((key) => probes.filter((_, at) => keys[at] === key));
}
