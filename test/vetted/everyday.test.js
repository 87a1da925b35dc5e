import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { BRANCHES, project, SETTINGS, stage, warned } from "./support.js";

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

test("git init beside a subdirectory is refused with its cause", async () => {
  const { sh, project: cwd } = await project("rm -rf .git");
  const result = await sh("git init");
  expect(remedyFor(result, `${cwd}/.git`)).toMatch(/subdirectory.*`git init` once outside/);
  expect(readdirSync(cwd)).not.toContain(".git");
});

test("when cp skips a stand-in the denial says so, and its remedy works", async () => {
  const { sh, inside, project: cwd } = await project("", { dotenv: {} });
  const result = await sh("cp -r . $TMPDIR/copy");
  expect([result.exitCode, remedyFor(result, `${cwd}/.env`)]).toEqual([1, expect.stringMatching(/cp skips.*tar/)]);
  await inside("mkdir $TMPDIR/copy; set -o pipefail; tar c . | tar x -C $TMPDIR/copy; test -f $TMPDIR/copy/.env");
});
