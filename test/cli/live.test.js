import { existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pruneDenials, recordDenials, recordedDenials } from "../../src/core/audit/denial-records.js";
import { gc } from "../../src/index.js";
import { cliHome } from "./support.js";
import { scratch, writeFiles } from "../support/home.js";

const WAIT = "touch ready; until [ -e go ]; do sleep 0.05; done";

/** A run that does `before`, and waits for `finish` to do `after`. */
async function paused({ before = ":", after = ":", options = [] } = {}) {
  const cli = cliHome();
  writeFiles(cli.home, { "notes/todo": "milk\n" });
  const script = `H=${cli.home}; ${before}; ${WAIT}; ${after}; exit 0`;
  const run = cli.runcage("run", ...options, "--", "sh", "-c", script);
  await expect.poll(() => existsSync(join(cli.project, "ready")), { timeout: 20_000 }).toBe(true);
  return { ...cli, run, finish: () => (writeFileSync(join(cli.project, "go"), ""), run) };
}

test("denials follows a run to its end, has the counts afterwards, and says when they are gone", async () => {
  const { runcage, finish, home } = await paused({ before: "cat $H/notes/todo", after: "cat $H/notes/todo; : >$H/x" });
  const following = runcage("denials", "--follow", "--json");
  await finish();
  const targets = (await following).stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line).target);
  expect(targets).toEqual([`${home}/notes/todo`, `${home}/x`]);
  expect((await runcage("denials")).stdout).toContain("notes/todo (not-readable, 2 times)");
  rmSync(join(home, ".local/state/runcage/denials"), { recursive: true });
  expect((await runcage("denials")).stderr).toContain("no longer kept");
  await runcage("run", "--", "true");
  expect((await runcage("denials", "--json")).json()).toEqual([]);
});

test("the denials of old runs, and of all but the newest, are removed", async () => {
  const stateDir = scratch();
  for (let id = 0; id < 203; id++) {
    recordDenials(stateDir, `${id}`, []);
    utimesSync(join(stateDir, "denials", `${id}`), 0, Date.now() / 1000 - id);
  }
  utimesSync(join(stateDir, "denials", "0"), 0, 0);
  expect((await gc(stateDir, { dryRun: true })).removed).toHaveLength(3);
  pruneDenials(stateDir);
  expect(["0", "1", "200", "201"].map((id) => recordedDenials(stateDir, id))).toEqual([undefined, [], [], undefined]);
});

test("a stopped supervisor is an error, and allows nothing once it goes on", async () => {
  const { runcage, run, finish } = await paused();
  run.child.kill("SIGSTOP");
  const asked = await runcage("allow", "--allow-host", "site.test");
  run.child.kill("SIGCONT");
  expect([asked.status, asked.stderr]).toEqual([1, expect.stringMatching(/does not answer.*Nothing was allowed/)]);
  await finish();
  expect((await runcage("log")).stdout).not.toContain("site.test");
  expect((await runcage("allow", "--allow-host", "site.test")).stderr).toMatch(/No live run.*--save/);
});

test("an agent's run ends with its refusals, and a path is saved for its next start", async () => {
  const options = ["--agent", "claude", "--no-undo"];
  const { runcage, finish, home } = await paused({ before: "cat $H/notes/todo", options });
  const { stdout } = await runcage("allow", "--read", "~/notes", "--allow-host", "site.test");
  expect(stdout).toMatch(/can now reach site.test[^]*runcage run --agent claude -- claude --continue/);
  const { status, stderr } = await finish();
  expect([status, stderr]).toEqual([0, expect.stringMatching(/the cage refused:[^]*notes\/todo[^]*ran: site.test/)]);
  const config = JSON.parse(readFileSync(join(home, ".config/runcage/config.json"), "utf8"));
  expect(Object.values(config.projects)).toEqual([{ read: ["~/notes"] }]);
  expect((await runcage("run", "--", "cat", `${home}/notes/todo`)).stdout).toBe("milk\n");
});

test("without an option, a terminal gets the refusals to pick from, and a script an error", async () => {
  const { runcage, launch, finish, home } = await paused({ before: ": | tee $H/notes/new; curl -s site.test" });
  expect((await runcage("allow")).stderr).toContain("Name what to allow");
  const onTerminal = 'import os, pty; pty.spawn([os.environ["CLI"], "allow"])';
  const { stdout } = await launch("python3", ["-c", onTerminal], { input: "1\n" });
  expect(stdout).toMatch(new RegExp(`1  .*--allow-host site.test:80[^]*2  .*--write ${home}/notes`));
  expect([stdout.includes("can now reach site.test:80"), stdout.includes("Saved")]).toEqual([true, false]);
  await finish();
});
