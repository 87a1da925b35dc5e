import { expect, test, vi } from "vitest";
import { accept, held, undo } from "../../src/index.js";
import { BRANCHES, FAR, killedAfter, project, PULL_FAR, SETTINGS } from "./support.js";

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

test("an undo after accept takes back the accepted files with the rest, and can be taken back itself", async () => {
  const { inside, outside, read, stateDir, project: cwd } = await project(`${BRANCHES}; ${FAR}`, { undo: true });
  const state = () => [read(SETTINGS), read(".husky/pre-push"), outside("git log -1 --format=%s; git status -s")];
  await inside(PULL_FAR);
  await accept(stateDir, { cwd });
  expect(state()).toEqual(["theirs", "hook", "theirs"]);
  const { ok, savedAs } = await undo(stateDir, { cwd });
  expect([ok, ...state()], "after the undo").toEqual([true, "one", null, "one"]);
  await undo(stateDir, { id: savedAs });
  expect(state()).toEqual(["theirs", "hook", "theirs"]);
});

test("an undo drops the run's held changes, also after its supervisor was killed", async () => {
  const place = await project(`${BRANCHES}; ${FAR}`);
  await killedAfter(place, PULL_FAR, ["--undo"]);
  const result = await vi.waitFor(() => undo(place.stateDir, { cwd: place.project, force: true }), {
    timeout: 20_000,
    interval: 200,
  });
  expect(result).toMatchObject({ ok: true });
  expect(place.outside("git log -1 --format=%s; git status -s; git ls-files -v | grep -v ^H || :")).toBe("one");
  await expect(held(place.stateDir, { cwd: place.project })).rejects.toMatchObject({ code: "RUN_NOT_FOUND" });
});

test("a mark that the run's last snapshot has, and that was lifted since, does not stop an undo", async () => {
  const { inside, outside, stateDir, project: cwd } = await project("", { undo: true });
  await inside("echo more >>README; git add README; git update-index --assume-unchanged README");
  outside("git update-index --no-assume-unchanged README");
  expect(await undo(stateDir, { cwd })).toMatchObject({ ok: true, conflicts: [] });
  expect(outside("git status -s")).toBe("");
});

test("an undo that removes the directory it was asked from still takes back the protected files", async () => {
  const { inside, read, stateDir, project: cwd } = await project(BRANCHES, { undo: true });
  await inside("git switch -q other; mkdir new; echo x >new/file");
  await undo(stateDir, { cwd: `${cwd}/new`, paths: [".", `../${SETTINGS}`] });
  expect([read(SETTINGS), read("new/file")]).toEqual(["one", null]);
});
