import { join } from "node:path";
import { expect, test } from "vitest";
import { undoable } from "./support.js";

const MODULES =
  "mkdir -p node_modules/in; echo BUILT > node_modules/in/out; echo node_modules/ >> .gitignore; sleep 0.05";

test("an ignored directory comes back after git clean", async () => {
  const { run, undo, tree } = await undoable(
    "mkdir -p data/in; echo precious >data/in/db; echo data/ >>.gitignore; git commit -qam ignore",
  );
  const before = tree();
  await run("git clean -qfdx data");
  await undo();
  expect(tree()).toBe(before);
});

test("ignored directories that a tool rebuilds are left out and named, but no tracked one", async () => {
  const { run, stored, project } = await undoable(`${MODULES}
    mkdir -p vendor/node_modules; echo TRACKED > vendor/node_modules/t; git add -f vendor
    git init -q inner; mkdir inner/out; echo INNER > inner/out/CACHEDIR.TAG; echo out > inner/.gitignore
    mkdir -p env ~/.config/git; echo env > ~/.config/git/ignore; echo MINE > env/pyvenv.cfg`);
  const { changes, warnings } = await run("true");
  expect(changes.ignored.toSorted()).toEqual(["env", "inner/out", "node_modules"].map((name) => join(project, name)));
  expect(["BUILT", "INNER", "MINE", "TRACKED"].map(stored)).toEqual([false, false, false, true]);
  expect(warnings.map(({ code }) => code)).not.toContain("UNDO_INCOMPLETE");
});

test("the run's changes in a directory without a copy are listed, and said to be lost", async () => {
  const { run, undo, diff, project } = await undoable(`${MODULES}; cd node_modules; touch gone opened`);
  const { changes } = await run(
    "cd node_modules; echo x >>in/out; rm gone; touch new temporary; rm temporary; : <>opened",
  );
  expect(changes).toMatchObject({ added: 0, modified: 0, deleted: 0, unsaved: 3 });
  const listed = (await diff()).files.map(({ path, status, leftOut }) => [
    path.replace(`${project}/node_modules/`, ""),
    status,
    leftOut,
  ]);
  expect(listed).toEqual([
    ["gone", "deleted", "ignored"],
    ["in/out", "modified", "ignored"],
    ["new", "added", "ignored"],
  ]);
  expect((await undo()).lost).toHaveLength(3);
});

test("a node_modules that the run made is not copied at its end, and goes with an undo that can be taken back", async () => {
  const { run, undo, stored, outside, tree } = await undoable("echo node_modules/ >> .gitignore");
  const { changes } = await run("mkdir -p node_modules/a; echo BUILT > node_modules/a/index.js");
  expect([changes.added, changes.unsaved, stored("BUILT")]).toEqual([1, 0, false]);
  outside("echo mine > node_modules/cache");
  const before = tree();
  const { savedAs } = await undo();
  expect(outside("find node_modules")).toBe("node_modules\nnode_modules/cache\n");
  await undo({ id: savedAs });
  expect(tree()).toBe(before);
});

test("a file in such a node_modules that was edited since is a conflict", async () => {
  const { run, undo, outside, project } = await undoable("echo node_modules/ >> .gitignore");
  await run("mkdir node_modules; echo BUILT > node_modules/a");
  outside("sleep 0.05; echo patched >> node_modules/a");
  expect((await undo()).conflicts).toEqual([join(project, "node_modules/a")]);
});

test("a directory without a copy outlasts an undo, though the run stopped ignoring it or moved it", async () => {
  const { run, undo, tree, stored } = await undoable(
    `${MODULES}; mkdir src/node_modules; echo BUILT > src/node_modules/f`,
  );
  const before = tree();
  await run("echo .env > .gitignore; mkdir new; mv src new/src");
  expect(await undo()).toMatchObject({ kept: [], lost: [] });
  expect(tree()).toBe(before);
  expect(stored("BUILT")).toBe(false);
});

test("a file that was moved out of an ignored directory is not taken for new", async () => {
  const { run, undo, outside, project } = await undoable(MODULES);
  await run("mv node_modules/in/out moved; mv README renamed");
  expect((await undo()).kept).toEqual([{ path: join(project, "moved"), reason: "not-new" }]);
  expect(outside("cat moved README; test ! -e renamed")).toBe("BUILT\nhello\n");
});

test("an ignored directory without a copy that the run removed is said to be lost", async () => {
  const { run, undo, project } = await undoable(MODULES);
  await run("rm -r node_modules");
  expect((await undo()).lost).toEqual([{ path: join(project, "node_modules"), reason: "ignored" }]);
});
