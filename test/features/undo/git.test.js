import { expect, test } from "vitest";
import { makeHome } from "../../support/home.js";
import { testUndoInGit } from "./git-cases.js";
import { undoable } from "./support.js";

testUndoInGit(makeHome);

test("a lock that was there at the start does not come back", async () => {
  const { run, undo, outside } = await undoable("touch .git/index.lock");
  await run("rm .git/index.lock README");
  await undo({ all: true });
  expect(outside("ls README; find .git -name '*.lock'")).toBe("README\n");
});

test("while the user's git holds a lock, nothing is undone", async () => {
  const { run, undo, outside } = await undoable();
  await run("echo run >>README; git add README");
  outside("touch .git/index.lock");
  await expect(undo()).rejects.toThrow(/Nothing was undone, since git holds the lock .*index\.lock/);
  outside("grep -q run README; rm .git/index.lock");
  await undo();
  expect(outside("git status -s")).toBe("");
});

test("git does not write a ref's log through a link that a run has left", async () => {
  const { run, undo, outside } = await undoable(
    "git branch keep; echo '# hook' >.git/hooks/pre-commit; git commit -q --allow-empty -m two",
  );
  await run("ln -sf ../../../hooks/pre-commit .git/logs/refs/heads/keep");
  await run("git rev-parse main >.git/refs/heads/keep");
  await undo();
  expect(outside("cat .git/hooks/pre-commit; git log -1 --format=%s keep")).toBe("# hook\nstart\n");
});

test.each([
  ["a split index", "git config core.splitIndex true; git update-index --split-index"],
  ["SHA-256", "rm -rf .git; git init -q --object-format=sha256; git add -A; git commit -qm start"],
])("with %s, the run's commit goes back and what the user has staged stays", async (_, prepare) => {
  const { run, undo, outside } = await undoable(prepare);
  await run("echo run >>README; git rm -q src/main.c; git commit -qam run");
  outside("echo mine >mine; git add mine");
  await undo();
  expect(outside("git log --format=%s; git status -s")).toBe("start\nA  mine\n");
});

test("a ref that the run edited in packed-refs by hand goes back", async () => {
  const { run, undo, everything } = await undoable(
    "git branch a; git branch b; git commit -q --allow-empty -m two; git pack-refs --all",
  );
  const before = everything();
  await run(`sed -i "/heads.a$/d; s/.* refs.heads.b$/$(git rev-parse main) refs\\/heads\\/b/" .git/packed-refs`);
  expect((await undo()).refs).toHaveLength(2);
  expect(everything()).toBe(before);
});

test.each([
  ["deleted with its branch", "git branch -qD topic/one"],
  ["expired", "git reflog expire --expire=now --all"],
])("a reflog that the run %s comes back", async (_, script) => {
  const { run, undo, outside } = await undoable("git branch topic/one");
  const before = outside("git reflog topic/one");
  await run(script);
  await undo();
  expect(outside("git reflog topic/one")).toBe(before);
});

test("a ref that git passes over does not keep the others from going back", async () => {
  const { run, undo, everything } = await undoable();
  const before = everything();
  await run("git commit -q --allow-empty -m run; printf '%040d\\n' 0 >.git/refs/heads/null");
  await undo();
  expect(everything()).toBe(before);
});
