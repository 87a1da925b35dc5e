import { expect, test } from "vitest";
import { makeHome } from "../../support/home.js";
import { undoable } from "./support.js";

const COMMIT = "echo run >>README; git commit -qam run";

/** A cage in the linked worktree `job`. `main` runs a script in the main one. */
async function inLinkedWorktree() {
  const place = makeHome();
  const { outside } = await undoable("git worktree add -q ../job -b job", {}, place);
  const job = place.project.replace(/[^/]+$/, "job");
  return { ...(await undoable("", { workspace: job }, { ...place, project: job })), main: outside, top: place.project };
}

test("a branch and an index come back with the objects that a later git gc has pruned", async () => {
  const { run, outside, undo } = await undoable(`git switch -qc keep; echo kept >k; git add k; git commit -qm k
    git switch -q -; git reflog expire --expire=now --all; echo staged >s; git add s`);
  await run("git branch -qD keep; git reset -q --hard");
  outside("git gc -q --prune=now");
  expect((await undo()).conflicts).toEqual([]);
  expect(outside("git fsck --no-dangling; git show keep:k :s")).toBe("kept\nstaged\n");
});

test("what the user commits and stashes in the main worktree during a run stays, until it is named", async () => {
  const { meanwhile, outside, main, top, undo } = await inLinkedWorktree();
  await meanwhile(`cd ${top}; echo mine >>README; git commit -qam mine; echo wip >>README; git stash -q`, COMMIT);
  const { id, kept } = await undo();
  expect(main("git log -1 --format=%s; git status -s; git stash list | wc -l; git fsck --no-dangling")).toBe(
    "mine\n1\n",
  );
  expect(outside("git log --format=%s; git status -s")).not.toMatch(/run|README/);
  expect(kept).toContainEqual({ path: `${top}/.git/refs/heads/main`, reason: "other-worktree" });
  await undo({ id, paths: [`${top}/.git`] });
  expect(main("git log --format=%s")).not.toContain("mine");
});

test("what a run does to the main worktree's branch, log and index is undone", async () => {
  const { run, main, top, undo } = await inLinkedWorktree();
  const state = () => main("git log --format=%s; git status -s; git reflog");
  const before = state();
  await run(`${COMMIT}; git update-ref refs/heads/main HEAD; echo x | tee ${top}/.git/index >>${top}/.git/logs/HEAD`);
  expect([(await undo()).kept, state()]).toEqual([[], before]);
});

test("a worktree that the user adds during a run stays with its commit, and the run's own goes", async () => {
  const { meanwhile, outside, undo } = await undoable();
  const add = "git worktree add -q ../side; cd ../side; echo mine >>README; git commit -qam mine";
  await meanwhile(add, `${COMMIT}; git worktree add -q inner`);
  await undo();
  const seen = outside("cd ../side; git fsck --no-dangling; git show -s --format=%s; git branch --format='%(refname)'");
  expect(seen).toBe("mine\nrefs/heads/main\nrefs/heads/side\n");
});

test.each(["main", "topic/one"])("a later git gc is no change to %s, on which the run committed", async (branch) => {
  const { run, outside, undo } = await undoable(`git checkout -qB ${branch}`);
  await run(COMMIT);
  outside("git gc -q");
  expect((await undo()).conflicts).toEqual([]);
  expect(outside("git fsck --no-dangling; git log --format=%s; git status -s")).toBe("start\n");
});
