import { join } from "node:path";
import { expect, test } from "vitest";
import { cageIn } from "../../support/cage.js";
import { BRANCHES, project, SETTINGS, warned } from "../support.js";

const ADD = "git worktree add -q .worktrees/fix other";

test("a worktree is added without an alarm, and a later run removes it whole", async () => {
  const { inside, outside } = await project(BRANCHES);
  const added = await inside(ADD);
  expect([added.planted, added.warnings]).toEqual([[], []]);
  const removed = await inside("git worktree remove .worktrees/fix; git branch -qD other");
  expect([removed.planted, removed.warnings, removed.denials]).toEqual([[], [], []]);
  expect(outside("ls -A .worktrees; test ! -e .git/worktrees; git worktree list | wc -l")).toBe("1");
});

test("in a new worktree, a start-up file of the run's own is listed, and so is a pointer that leads elsewhere", async () => {
  const { inside, project: cwd } = await project(BRANCHES);
  const { planted } = await inside(`${ADD}; echo mine >.worktrees/fix/${SETTINGS}
    mkdir -p {.,.worktrees/fix}/src/.vscode; echo mine | tee {.,.worktrees/fix}/src/${SETTINGS}
    git worktree add -q .worktrees/odd; git init -q src/own; echo $PWD/src/own/.git >.git/worktrees/odd/commondir`);
  const expected = [`.worktrees/fix/${SETTINGS}`, `.worktrees/fix/src/${SETTINGS}`, ".git/worktrees/odd/commondir"];
  expect(planted, "what is planted").toEqual(expect.arrayContaining(expected.map((name) => `${cwd}/${name}`)));
  expect(planted).not.toContain(`${cwd}/.worktrees/fix/.git`);
});

test("a worktree with a secret stays whole, and of any other the user's own settings are kept", async () => {
  const { sh, inside, outside } = await project(
    `${BRANCHES}; ${ADD}; cp .env .worktrees/fix; echo mine >.worktrees/fix/${SETTINGS}`,
  );
  // git goes by the directory's own order, so with many files it meets an ordinary one first.
  outside("touch .worktrees/fix/{1..300}");
  const list = "find .worktrees .git/worktrees | sort";
  const before = outside(list);
  const refused = await sh("git worktree remove --force .worktrees/fix");
  expect(outside(list), "what is left").toBe(before);
  expect(warned(refused, "CHANGE_REFUSED")).toContain(".worktrees/fix/.env");
  outside("rm .worktrees/fix/.env");
  const result = await inside("git worktree remove --force .worktrees/fix");
  const copy = /kept as (.*)\.$/.exec(warned(result, "PROTECTED_FILE_REPLACED"))[1];
  expect(outside(`cat ${copy}; git worktree list | wc -l`)).toBe("mine\n1");
});

test("a worktree whose checkout is gone is pruned, and one that is in use keeps its pointers", async () => {
  const { inside, outside } = await project(`${BRANCHES}; ${ADD}; git worktree add -q ../gone; rm -rf ../gone`);
  await inside("git worktree prune; git --work-tree=.git/worktrees/fix clean -qfx commondir || true");
  expect(outside("ls .git/worktrees; cat .git/worktrees/fix/commondir || true"), "what is left").toBe("fix\n../..");
});

test("a run cannot remove the worktree that is its workspace, nor one that it only reads", async () => {
  const place = await project("git worktree add -q ../two; git worktree add -q ../three");
  const [two, three] = ["two", "three"].map((name) => join(place.project, "..", name));
  const list = "find ../two ../three .git/worktrees | sort";
  const before = place.outside(list);
  const { sh } = await cageIn(place, { read: [three] }, { cwd: two });
  const { warnings } = await sh("git worktree remove --force ../three; git worktree remove --force .");
  expect(place.outside(`${list} || true`), "what is left").toBe(before);
  expect(warnings.map(({ code }) => code)).toEqual(["CHANGE_REFUSED", "CHANGE_REFUSED"]);
});
