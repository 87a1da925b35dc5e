import { expect, test } from "vitest";
import { cageIn } from "../../support/cage.js";
import { testEverydayWork } from "../shape-cases.js";
import { BRANCHES, project, SETTINGS, stage, warned } from "../support.js";

testEverydayWork("SHA-256", "rm -rf .git; git init -q --object-format=sha256");
testEverydayWork("a split index", "git config core.splitIndex true; git update-index --split-index");

test.each(["", "--sparse-index"])(
  "a sparse checkout %s leaves protected files in place, without a word",
  async (flag) => {
    const { inside, read } = await project(BRANCHES);
    const result = await inside(
      `git sparse-checkout set ${flag} services; test ! -e src; git commit -q --allow-empty -m x`,
    );
    expect([read(SETTINGS), result.warnings, result.planted]).toEqual(["one", [], []]);
    expect((await inside("git sparse-checkout disable; test -e src; git status -s")).stdout).toBe("");
  },
);

test("a run turns git's extensions on, and never off", async () => {
  const { inside, outside } = await project();
  await inside("git config extensions.worktreeConfig true; git config --unset extensions.worktreeConfig || true");
  expect(outside("git config extensions.worktreeConfig || true"), "the extension").toBe("true");
});

test("in a clone without trees, the user's versions are installed, and one that stands on a run's commit is held", async () => {
  const place =
    await project(`${BRANCHES}; echo more >>README; git commit -qam more; git config uploadpack.allowFilter true
    git clone -q --filter=tree:0 file://$PWD ../thin; cd ../thin; git switch -q other; git switch -q main`);
  const cwd = `${place.project}/../thin`;
  const { sh } = await cageIn(place, {}, { cwd });
  const result = await sh(`git switch -q other; cat ${SETTINGS}; git switch -q main`);
  expect([result.stdout, result.warnings, result.planted]).toEqual(["two\n", [], []]);
  await sh(`git switch -qc bad; ${stage("bad")}; git commit -qm bad; git reset -q main; git branch kept HEAD@{1}`);
  place.outside("git branch mine $(git commit-tree -p kept -m mine kept^{tree})", cwd);
  expect(warned(await sh("git switch -q mine"), "CHANGES_HELD") ?? "", "what is held").toContain(SETTINGS);
});

test("the first step of a migration of refs is refused, before git has moved anything", async () => {
  const { sh } = await project();
  const result = await sh("mkdir .git/other && mkdir .git/ref_migration.abcdef");
  expect(warned(result, "CHANGE_REFUSED") ?? "", "the warning").toContain("git refs migrate");
  expect(result.exitCode).toBe(1);
});
