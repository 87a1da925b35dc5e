import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { bubblewrapInProject, codexSandbox, rivalLine, sandboxRuntimeCli, tryRival } from "../rivals.mjs";
import { timeLine } from "../table.mjs";
import { medians } from "../timing.mjs";
import { CLI, makeTree, timedInside, writeFiles } from "../world.mjs";

const GOAL = 1.15;
const [PACKAGES, FILES_EACH, TEST_FILES] = [200, 100, 16];
const NPM = "npm --cache npm-cache --offline --no-audit --no-fund --no-update-notifier";

/** Work that people wait on, under each sandbox's command line. Each job has a project of its own. */
export async function measure({ world, rounds, rivals }) {
  const lines = [];
  for (const prepare of [npmCi, gitStatus, testSuite]) {
    const place = world(prepare.name);
    const job = prepare(place);
    lines.push(...(await compare(place, job, rounds(job.rounds), rivals)));
  }
  return lines;
}

async function compare(world, { work, script, reset }, rounds, rivals) {
  const doesTheJob = (name, prepare) => tryRival(name, prepare, ["bash", "-ec", script]);
  const others = [
    await doesTheJob("bubblewrap", () => bubblewrapInProject(world)),
    await doesTheJob("sandbox-runtime", () => sandboxRuntimeCli(world, rivals)),
    await doesTheJob("codex sandbox", () => codexSandbox(world, rivals)),
  ];
  const runcage = (name, flags) => ({
    name,
    run: (argv) => world.exec([process.execPath, CLI, "run", ...flags, "--", ...argv]),
  });
  // An agent's defaults include undo, for whose record the broker sees every write.
  const ours = [runcage("runcage", []), runcage("runcage --agent claude", ["--agent", "claude"])];
  // With the rivals' trial, this takes the place of a round to warm up. It also saves the project's first snapshot.
  await world.exec(["bash", "-ec", script]);
  for (const { run } of ours) await run(["true"]);
  const present = [{ name: "uncaged", run: world.exec }, ...ours, ...others].filter(({ run }) => run);
  const contenders = present.map(({ name, run }) => [name, insideAndWhole(name, timedInside(run, script))]);
  const fewer = Object.fromEntries(others.map(({ name }) => [name, Math.ceil(rounds / 2)]));
  const before = () => reset && world.sh(reset);
  const ms = await medians(Object.fromEntries(contenders), rounds, { warmUp: 0, before, fewer });
  return [...ours, ...others].flatMap((one) => {
    const name = `${work}: ${one.name}`;
    if (one.absent) return rivalLine({ ...one, name });
    const goal = ours.includes(one) ? GOAL : undefined;
    return [
      timeLine(name, ms[`${one.name} inside`], ["uncaged", ms["uncaged inside"]], goal),
      timeLine(`${name}, with its start`, ms[one.name], ["uncaged", ms.uncaged], goal),
    ];
  });
}

function insideAndWhole(name, run) {
  return async () => {
    const started = performance.now();
    const inside = await run();
    return { times: { [name]: performance.now() - started, [`${name} inside`]: inside } };
  };
}

function npmCi({ home, project, sh }) {
  const names = Array.from({ length: PACKAGES }, (_, at) => `made-up-${at}`);
  const dependencies = Object.fromEntries(names.map((name) => [name, "1.0.0"]));
  makeTree(join(home, "package"), FILES_EACH - 1, (at) => `export const value = ${at};\n`.repeat(60));
  const locked = names.map((name) => {
    writeFiles(home, { "package/package.json": JSON.stringify({ name, version: "1.0.0" }) });
    sh('tar czf ~/"$1".tgz -C ~ package', name);
    const digest = createHash("sha512").update(readFileSync(join(home, `${name}.tgz`)));
    const resolved = `https://registry.invalid/${name}.tgz`;
    return [`node_modules/${name}`, { version: "1.0.0", resolved, integrity: `sha512-${digest.digest("base64")}` }];
  });
  const packages = { "": { dependencies }, ...Object.fromEntries(locked) };
  writeFiles(project, {
    "package.json": JSON.stringify({ private: true, dependencies }),
    "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages }),
  });
  sh(`${NPM} cache add ~/*.tgz`);
  sh("echo node_modules >> .gitignore");
  return { work: "npm ci, 20,000 files", script: `${NPM} ci`, reset: "rm -rf node_modules; sync -f .", rounds: 5 };
}

function gitStatus({ project, sh }) {
  makeTree(join(project, "src"), 100_000);
  // The second look leaves an index that is newer than every file, so that none is read again.
  sh("git add -A; git commit -qm files; sleep 1; git status -s");
  return { work: "git status, 100,000 files", script: "git status -s", rounds: 5 };
}

function testSuite({ project }) {
  const modules = Array.from({ length: 50 }, (_, at) => [`lib/part${at}.js`, `exports.value = ${at};\n`]);
  const test = `
const { test } = require("node:test"), assert = require("node:assert"), fs = require("node:fs");
for (let at = 0; at < 50; at++) test("part " + at, () => {
  const directory = fs.mkdtempSync("lib/scratch-");
  fs.writeFileSync(directory + "/value", String(require("../lib/part" + at).value));
  assert.equal(fs.readFileSync(directory + "/value", "utf8"), at);
  fs.rmSync(directory, { recursive: true });
});`;
  const tests = Array.from({ length: TEST_FILES }, (_, at) => [`test/part${at}.test.js`, test]);
  writeFiles(project, Object.fromEntries([...modules, ...tests]));
  return { work: "node --test, 800 tests", script: "node --test", rounds: 3 };
}
