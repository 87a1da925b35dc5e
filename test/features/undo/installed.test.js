import { expect, test } from "vitest";
import { gc } from "../../../src/index.js";
import { answer, setUpFake } from "../../support/codex.js";
import { BRANCHES, SETTINGS } from "../../guard/support.js";
import { patchText, undoable } from "./support.js";

test("a protected file that git changed for the run is counted, is in the patch, and goes back by name", async () => {
  const { run, outside, diff, undo, stateDir } = await undoable(`${BRANCHES}; git clone -q . ../copy`);
  expect((await run("git switch -q other")).changes).toMatchObject({ added: 1, modified: 1, unsaved: 0 });
  await gc(stateDir);
  const patch = String(await patchText(await diff()));
  expect(outside(`cd ../copy; git apply <<'END'\n${patch}END\ncat ${SETTINGS}; test -x .husky/pre-commit`)).toBe(
    "two\n",
  );
  await undo({ paths: [SETTINGS] });
  expect(outside(`cat ${SETTINGS}; git branch --show-current`)).toBe("one\nother\n");
});

test("a run that only adds a remote has changed something, and its undo can be taken back", async () => {
  const { run, outside, undo } = await undoable();
  expect((await run("git remote add a https://forge.invalid/a")).changes.gitFiles).toBe(1);
  const { savedAs } = await undo();
  expect(outside("git remote")).toBe("");
  await undo({ id: savedAs });
  expect(outside("git remote")).toBe("a\n");
});

test("a start-up file that a run only touched is planted without a snapshot, and not with one", async () => {
  const planted = async (undo, script) => {
    const { run } = await undoable(`mkdir .vscode; echo one >${SETTINGS}`, { undo, protectStartup: false });
    return (await run(script)).planted.length;
  };
  expect(await planted(false, `touch ${SETTINGS}`)).toBe(1);
  expect(await planted(true, `touch ${SETTINGS}`)).toBe(0);
  expect(await planted(true, `echo more >>${SETTINGS}`)).toBe(1);
});

test("in project, Codex's files are those that the snapshots show as written", async () => {
  const { play } = await setUpFake({ profile: "project" });
  const reply = await play(`echo more >>README; echo new >new; touch .gitignore; rm src/main.c; ${answer("ok")}`);
  expect(reply.files).toEqual([
    { path: "README", bytes: 11 },
    { path: "new", bytes: 4 },
  ]);
  expect(reply.filesComplete).toBe(true);
});
