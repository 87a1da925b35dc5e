import { execFileSync, spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packageRoot } from "../../src/core/installation.js";
import { listStored, loadConfig } from "../../src/index.js";
import { IS_ISOLATED } from "../support/agent-clis.js";
import { CLI } from "../support/cage.js";
import { setUpFakeTalk } from "../support/conversations.js";
import { scratch, writeFiles } from "../support/home.js";

const EXAMPLE = join(packageRoot, "examples/python-gateway");
const SCRIPTS = { prepare: "touch installed", test: "test -e installed && grep -q second README" };
// The fake agent runs its prompt's first line, so the follow-up "The tests fail." starts this program.
const FOLLOW_UP = "#!/bin/sh\necho second >>README\n";

async function setUp() {
  const { talk, env, project, stateDir } = await setUpFakeTalk();
  await talk.dispose();
  writeFiles(project, {
    "package.json": JSON.stringify({ name: "app", scripts: SCRIPTS }),
    "package-lock.json": JSON.stringify({ name: "app", lockfileVersion: 3, packages: { "": { name: "app" } } }),
    ".npmrc": "offline=true\nupdate-notifier=false\n",
  });
  execFileSync("sh", ["-ec", "git add package* .npmrc; git commit -qm npm"], { cwd: project, env });
  const [agents] = env.PATH.split(":");
  writeFiles(agents, { The: FOLLOW_UP });
  const bin = scratch();
  symlinkSync(CLI, `${bin}/runcage`);
  const { profile, limits } = await loadConfig(`${EXAMPLE}/cage.json`);
  // The limits on memory and tasks need systemd.
  const config = { profile, scope: "off", read: [agents], limits: { ...limits, memory: undefined, tasks: undefined } };
  writeFiles(bin, { "cage.json": JSON.stringify(config) });
  const PATH = `${bin}:${env.PATH}:${dirname(process.execPath)}`;
  return async (input) => {
    const args = [`${EXAMPLE}/gateway.py`, `${bin}/cage.json`, project, "claude"];
    const { status, stdout, stderr } = spawnSync("python3", args, { input, env: { ...env, PATH }, encoding: "utf8" });
    expect(stdout, stderr).not.toBe("");
    expect(await listStored(stateDir)).toEqual([]);
    return { status, ...JSON.parse(stdout) };
  };
}

test.runIf(IS_ISOLATED)(
  "the Python gateway installs, asks and tests on one checkout",
  { timeout: 120_000 },
  async () => {
    const gateway = await setUp();
    const job = await gateway("test -e installed && echo first >>README");
    expect(job.error).toBeUndefined();
    expect(job).toMatchObject({ status: 0, passed: true, tokens: 14 });
    expect(job.patch.match(/^(?:diff|\+\w).*/gm)).toEqual(["diff --git a/README b/README", "+first", "+second"]);
  },
);

test.runIf(IS_ISOLATED)(
  "the Python gateway hands over the work of a turn that failed",
  { timeout: 120_000 },
  async () => {
    const gateway = await setUp();
    const job = await gateway("echo half >>README; emit broken");
    expect(job).toMatchObject({ status: 1, passed: false, error: { code: "AGENT_FAILED" } });
    expect(job.patch).toContain("+half");
  },
);
