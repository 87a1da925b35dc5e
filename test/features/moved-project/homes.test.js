import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { homeName } from "../../../src/core/state/homes.js";
import { gc } from "../../../src/index.js";
import { cageIn } from "../../support/cage.js";
import { backdate, makeHome, writeFiles } from "../../support/home.js";

const claudeName = (path) => path.replace(/[^a-zA-Z0-9]/g, "-");

/** A project that has had a run, which left a login in its HOME. */
async function usedProject() {
  const place = makeHome();
  const { sh, settings } = await cageIn(place);
  const home = String((await sh("echo token > ~/login; printf %s $HOME")).stdout);
  const runIn = async (cwd, script) => (await cageIn(place, {}, { cwd })).sh(script);
  return {
    ...place,
    keptHome: home,
    stateDir: settings.stateDir,
    runIn,
    loginAt: async (cwd) => String((await runIn(cwd, "cat ~/login")).stdout),
    moveTo(name, from = place.project) {
      const path = join(place.home, name);
      mkdirSync(dirname(path), { recursive: true });
      renameSync(from, path);
      return path;
    },
    age() {
      const projects = join(settings.stateDir, "projects");
      backdate(31, home, ...readdirSync(projects).map((key) => join(projects, key)));
    },
  };
}

test("a moved project keeps its HOME, and neither a copy nor a new project at the old path gets it", async () => {
  const { project, moveTo, loginAt, runIn } = await usedProject();
  const moved = moveTo("work/shop");
  mkdirSync(project);
  execFileSync("cp", ["-a", moved, `${moved}-copy`]);
  expect(await loginAt(project), "at the old path").toBe("");
  expect(await loginAt(`${moved}-copy`)).toBe("");
  expect(await loginAt(moved), "at the new path").toBe("token\n");
  await runIn(project, "echo other > ~/login");
  expect([await loginAt(project), await loginAt(moveTo("store", moved))]).toEqual(["other\n", "token\n"]);
});

test("a HOME that is known only by its workspace's path opens, and then follows the project", async () => {
  const { project, keptHome, stateDir, moveTo, loginAt } = await usedProject();
  rmSync(join(stateDir, "projects"), { recursive: true });
  expect(keptHome).toBe(join(stateDir, "homes", homeName(project, undefined)));
  expect(await loginAt(project)).toBe("token\n");
  expect(await loginAt(moveTo("shop"))).toBe("token\n");
});

test("gc keeps the HOME of a moved project however old, and that of a deleted one for 30 days", async () => {
  const { project, keptHome, stateDir, moveTo, age } = await usedProject();
  const isKept = async () => (await gc(stateDir, { dryRun: true })).removed.every(({ path }) => path !== keptHome);
  mkdirSync(`${project}-neighbour`);
  const moved = moveTo("work/clients/shop");
  age();
  expect(await isKept(), "moved").toBe(true);
  rmSync(moved, { recursive: true });
  utimesSync(keptHome, new Date(), new Date());
  expect(await isKept(), "just deleted").toBe(true);
  age();
  await gc(stateDir);
  expect(existsSync(keptHome)).toBe(false);
});

test("gc keeps a HOME that only the audit log ties to a missing workspace, if that had a run lately", async () => {
  const { keptHome, stateDir, moveTo, age } = await usedProject();
  age();
  rmSync(join(stateDir, "projects"), { recursive: true });
  moveTo("projects/shop");
  await gc(stateDir);
  expect(existsSync(keptHome)).toBe(true);
});

test("agents' sessions are filed under the new path, once, and keep their times", async () => {
  const { project, keptHome, runIn } = await usedProject();
  const moved = `${project}-2`;
  const rollout = ".codex/sessions/2026/01/02/rollout.jsonl";
  const filesFor = (cwd) => ({
    [`.claude/projects/${claudeName(cwd)}/one.jsonl`]: "one",
    [`.claude/projects/${claudeName(`${cwd}/src`)}/two.jsonl`]: "two",
    ".claude.json": JSON.stringify({ projects: { [cwd]: { hasTrustDialogAccepted: true } } }),
    [rollout]: `${JSON.stringify({ type: "session_meta", payload: { cwd } })}\n{"type":"event_msg","text":"${project}"}\n`,
    ".gemini/projects.json": JSON.stringify({ projects: { [cwd]: "app" } }),
    ".gemini/tmp/app/.project_root": cwd,
  });
  writeFiles(keptHome, filesFor(project));
  utimesSync(join(keptHome, rollout), 1000, 1000);
  renameSync(project, moved);
  for (let round = 0; round < 2; round++) {
    expect((await runIn(moved, "true")).warnings).toEqual([]);
    for (const [name, text] of Object.entries(filesFor(moved)))
      expect(readFileSync(join(keptHome, name), "utf8")).toBe(text);
  }
  expect(statSync(join(keptHome, rollout)).mtimeMs).toBe(1_000_000);
});

test("no link that a run left in its HOME is followed when sessions are filed anew", async () => {
  const { project, home, moveTo, runIn } = await usedProject();
  const theirs = `elsewhere/projects/${claudeName(project)}/one.jsonl`;
  writeFiles(home, { [theirs]: "one" });
  expect((await runIn(project, `ln -s ${home}/elsewhere ~/.claude`)).ok).toBe(true);
  expect((await runIn(moveTo("shop"), "true")).ok).toBe(true);
  expect(existsSync(join(home, theirs))).toBe(true);
});
