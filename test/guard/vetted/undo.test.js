import { expect, test } from "vitest";
import { undo } from "../../../src/index.js";
import { BRANCHES, project, SETTINGS } from "./support.js";

test("an undo takes back what was installed for the run, and can be taken back itself", async () => {
  const { inside, outside, read, stateDir, project: cwd } = await project(BRANCHES, { undo: true });
  await inside("git switch -q other; git remote add a https://forge.invalid/a");
  const { savedAs } = await undo(stateDir, { cwd });
  expect([read(SETTINGS), read(".husky"), outside("git remote; git status -sb")]).toEqual(["one", null, "## main"]);
  await undo(stateDir, { id: savedAs });
  expect([read(SETTINGS), outside("git remote; git status -sb")]).toEqual(["two", "a\n## other"]);
});

test("a protected file that the user has changed since stops an undo, and is kept by a forced one", async () => {
  const { inside, outside, read, stateDir, project: cwd } = await project(BRANCHES, { undo: true });
  await inside("git switch -q other");
  outside(`echo mine >${SETTINGS}`);
  expect(await undo(stateDir, { cwd })).toMatchObject({ ok: false, conflicts: [`${cwd}/${SETTINGS}`] });
  expect(outside("git branch --show-current")).toBe("other");
  const { kept } = await undo(stateDir, { cwd, force: true });
  expect([read(SETTINGS), kept]).toEqual(["mine", [{ path: `${cwd}/${SETTINGS}`, reason: "protected" }]]);
});
