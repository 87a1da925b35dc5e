import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { gc } from "../../../src/index.js";
import { cageIn, CLI, NO_PRELOAD } from "../../support/cage.js";
import { backdate, makeHome } from "../../support/home.js";
import { keeperOf } from "../../support/processes.js";

const ROOT = `/tmp/runcage-${process.geteuid()}`;
const PATIENCE = { timeout: 60_000 };

async function withFreeName(config = {}) {
  const place = makeHome();
  const path = `/tmp/runcage-test-${randomUUID()}`;
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return { ...(await cageIn(place, config)), place, path };
}

/** Where the report says that the one saved entry is now. */
function keptBy({ warnings }) {
  const kept = warnings.filter(({ code }) => code === "TMP_KEPT");
  expect(kept, "warnings of what was saved").toHaveLength(1);
  const [, path] = /It is now (\S+)\. /.exec(kept[0].message);
  onTestFinished(() => rmSync(dirname(path), { recursive: true, force: true }));
  return path;
}

test.each([
  ["with the library", {}],
  ["without it", NO_PRELOAD],
])("%s, a report saved in /tmp is kept and named, and its name is free for the next run", async (_, config) => {
  const { sh, path } = await withFreeName(config);
  const first = await sh(`echo first > ${path}`);
  const second = await sh(`set -C; echo second > ${path}`);
  expect([first, second].map((result) => readFileSync(keptBy(result), "utf8"))).toEqual(["first\n", "second\n"]);
  expect(first.warnings[0].message).toContain(`The run saved ${path}.`);
  expect((await sh("true")).warnings).toEqual([]);
});

test("what is kept is closed to other users and to other projects' runs", async () => {
  const { sh, path } = await withFreeName();
  const kept = keptBy(await sh(`mkdir ${path}; echo private > ${path}/report; chmod 500 ${path}`));
  expect(statSync(dirname(kept)).mode & 0o777, "the mode of the kept directory").toBe(0o700);
  const other = await cageIn(makeHome());
  const { stdout, stderr } = await other.sh(`cat README ${kept}/report`);
  expect(String(stdout)).toBe("hello\n");
  expect(String(stderr)).toContain("Permission denied");
});

test("empty directories, sockets, pipes and locks go without a word", async () => {
  const { sh, path } = await withFreeName({ unixSockets: "own" });
  const { ok, id, warnings } = await sh(`set -e; mkdir -p ${path}/a/b; cd ${path}; touch empty; mkfifo pipe
    echo $$ > tool.pid; echo $$ > .X9-lock; ln -s /etc/passwd link
    python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("socket")'`);
  expect([ok, warnings]).toEqual([true, []]);
  expect([existsSync(path), readdirSync(ROOT).filter((name) => name.startsWith(`kept-tmp-${id}`))]).toEqual([
    false,
    [],
  ]);
});

test("it is kept after a timeout", async () => {
  const { sh, path } = await withFreeName({ limits: { timeout: 3000 } });
  const result = await sh(`echo report > ${path}; sleep 600`);
  expect(result.ok).toBe(false);
  expect(readFileSync(keptBy(result), "utf8")).toBe("report\n");
});

test("after a killed supervisor it is kept, and the next run with that state names it", async () => {
  const { sh, path, place } = await withFreeName();
  const args = [CLI, "run", "--", "sh", "-c", `echo report > ${path}; touch src/ready; exec sleep 600`];
  const supervisor = spawn(process.execPath, args, { cwd: place.project, env: place.env, stdio: "ignore" });
  onTestFinished(() => supervisor.kill("SIGKILL"));
  await vi.waitUntil(() => existsSync(`${place.project}/src/ready`), PATIENCE);
  supervisor.kill("SIGKILL");
  await once(supervisor, "exit");
  await vi.waitUntil(() => !existsSync(path), PATIENCE);
  const other = await cageIn(makeHome());
  expect((await other.sh("true")).warnings).toEqual([]);
  expect(readFileSync(keptBy(await sh("true")), "utf8")).toBe("report\n");
});

test("after a killed keeper it is kept, and the run's own report names it", async () => {
  const { sh, path, place } = await withFreeName();
  const ready = `${place.project}/src/ready`;
  const run = sh(`echo report > ${path}; echo $PPID > src/pid; mv src/pid src/ready; exec sleep 600`);
  await vi.waitUntil(() => existsSync(ready), PATIENCE);
  const keeper = keeperOf(Number(readFileSync(ready, "utf8")));
  expect(keeper).toBeGreaterThan(1);
  process.kill(keeper, "SIGKILL");
  expect(readFileSync(keptBy(await run), "utf8")).toBe("report\n");
});

test("gc removes what is kept once it is 30 days old", async () => {
  const { sh, path, settings } = await withFreeName();
  const kept = dirname(keptBy(await sh(`echo report > ${path}`)));
  const existsAtAge = async (days) => {
    backdate(days, kept);
    await gc(settings.stateDir);
    return existsSync(kept);
  };
  expect([await existsAtAge(29), await existsAtAge(31)]).toEqual([true, false]);
});
