import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { accept } from "../../../src/index.js";
import { cageIn } from "../../support/cage.js";
import { BRANCHES, project, SETTINGS, stage, warned } from "../support.js";

const remedyFor = ({ denials }, path) => denials.find(({ target }) => target === path)?.remedy.text;

test("commit -a makes no commit while a conflict is held, and works again once the merge is aborted", async () => {
  const { sh, outside } = await project(`${BRANCHES}; echo three >${SETTINGS}; git commit -qam three`);
  const result = await sh(`git merge other; git commit -qam blind; git merge --abort
    echo more >>README; git commit -qam more`);
  expect(outside("git log -2 --format=%s")).toBe("more\nthree");
  expect(warned(result, "CHANGE_REFUSED")).toContain("runcage accept");
  expect(outside("git status -s")).toBe("");
});

test("a stash of the user's own edit is not planted, and a version of the run's is", async () => {
  const { inside, outside, project: cwd } = await project(`${BRANCHES}; echo mine >${SETTINGS}`);
  expect((await inside("git stash -q")).planted).toEqual([]);
  outside("git stash pop -q");
  const result = await inside(`git stash -q; ${stage("by-run")}; git commit -qm x`);
  expect(result.planted).toEqual([`${cwd}/${SETTINGS}`]);
});

test("git init inside another repository is refused with its cause", async () => {
  const place = await project();
  const cwd = `${place.project}/src`;
  const { sh } = await cageIn(place, { workspace: cwd }, { cwd });
  const result = await sh("git init");
  expect(remedyFor(result, `${cwd}/.git`)).toMatch(/around it.*`git init` once outside/);
  expect(readdirSync(cwd)).not.toContain(".git");
});

test("when cp skips a stand-in the denial says so, and its remedy works", async () => {
  const { sh, inside, project: cwd } = await project("", { dotenv: {} });
  const result = await sh("cp -r . $TMPDIR/copy");
  expect([result.exitCode, remedyFor(result, `${cwd}/.env`)]).toEqual([1, expect.stringMatching(/cp skips.*tar/)]);
  await inside("mkdir $TMPDIR/copy; set -o pipefail; tar c . | tar x -C $TMPDIR/copy; test -f $TMPDIR/copy/.env");
});

test("a branch's new dotenv file is held, so commit -a does not remove it, and is dropped with the branch", async () => {
  const place = await project(`git switch -qc other; echo A=1 >.env.test; git add -f .env.test; git commit -qm test
    git switch -q main`);
  const { inside, outside, read, stateDir, project: cwd } = place;
  expect(warned(await inside("git switch -q other; git switch -q main"), "CHANGES_HELD")).toBe(undefined);
  const result = await inside(`git switch -q other; echo more >>README; git commit -qam more
    if cp README .env.local; then exit 1; fi`);
  expect([read(".env.test"), outside("git show HEAD:.env.test")]).toEqual([null, "A=1"]);
  expect([warned(result, "CHANGES_HELD"), result.planted]).toEqual([expect.stringContaining(".env.test"), []]);
  await accept(stateDir, { cwd });
  expect([read(".env.test"), read(".env.local"), outside("git status -s")]).toEqual(["A=1", null, ""]);
  await inside("git switch -q main; test ! -e .env.test; git switch -q other; grep -q A=1 .env.test");
});

test("git clean removes an editor's directory that a switch has emptied", async () => {
  const { inside, outside } = await project(`git branch bare; ${BRANCHES}`);
  await inside("git switch -q bare; git clean -qfd");
  expect(outside("ls -A")).not.toContain(".vscode");
});
