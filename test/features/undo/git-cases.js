// What undo does in a repository. The cases are the same for every way in which git stores refs.
import { join } from "node:path";
import { expect, test } from "vitest";
import { undoable } from "./support.js";

const COMMIT = "echo run >>README; git commit -qam run";
const MINE = "echo mine >mine; git add mine; git commit -qm mine";
const tip = (branch) => `git log -1 --format=%s ${branch} --`;

export function testUndoInGit(makeHome) {
  const setUp = (prepare) => undoable(prepare, {}, makeHome());

  /** A cage in the linked worktree `job`. `main` runs a script in the main one. */
  async function inLinkedWorktree() {
    const place = makeHome();
    const { outside } = await undoable("git worktree add -q ../job -b job", {}, place);
    const job = join(place.project, "../job");
    return {
      ...(await undoable("", { workspace: job }, { ...place, project: job })),
      main: outside,
      top: place.project,
    };
  }

  test.each([
    ["commits, packs and prunes", "git commit -qm more; git branch -qD keep; git tag -d v1; git gc -q --prune=now"],
    ["switches to a new branch", `git switch -qc topic/one; ${COMMIT}`],
    ["detaches HEAD", `git switch -q --detach; ${COMMIT}`],
    ["renames a branch", "git branch -m keep keep/renamed; git branch -m trunk"],
    ["stashes", "git stash -q; echo x >>README; git stash -q"],
    ["drops the older entry of the stash", "git stash drop -q stash@{1}"],
    [
      "clears the stash and expires the logs",
      "git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now",
    ],
    ["stops in a rebase", `${COMMIT}; git rebase keep >/dev/null 2>&1 || git status | grep -q rebase`],
    ["stops in a cherry-pick", `${COMMIT}; ! git cherry-pick keep >/dev/null 2>&1`],
    ["adds a worktree", "git worktree add -q inner; git -C inner commit -q --allow-empty -m inner"],
    ["leaves a symbolic ref to nothing", "git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/gone"],
    ["is killed in git", `${COMMIT}; touch .git/index.lock .git/HEAD.lock`],
    ["destroys the repository", "rm -rf .git/{HEAD,index,objects,refs,reftable,logs,packed-refs}"],
    [
      "spoils its files",
      "for file in .git/{HEAD,index} $(find .git/{refs,objects} -type f); do rm $file; echo x >$file; done",
    ],
  ])("a run that %s is undone, and so is that undo", async (_, script) => {
    const { run, undo, outside, everything } =
      await setUp(`git switch -qc keep; echo keep >>README; git commit -qam keep
      git switch -q main; git tag -am v1 v1; git gc -q; for n in 1 2; do echo $n >>README; git stash -q; done
      echo s >staged; git add staged`);
    const state = () => everything() + outside("git status; find .git -name '*.lock'");
    const before = state();
    await run(`{ ${script}; } >/dev/null`);
    const { conflicts, kept, savedAs } = await undo();
    expect([conflicts, kept, state()]).toEqual([[], [], before]);
    const again = await undo({ id: savedAs });
    expect((await undo({ id: again.savedAs })).conflicts).toEqual([]);
    expect(state()).toBe(before);
  });

  test("no object is removed, so the run's commit can be found again", async () => {
    const { run, undo, outside } = await setUp();
    const { stdout } = await run(`${COMMIT}; git rev-parse HEAD`);
    await undo();
    expect(outside(`${tip("main")}; git log -1 --format=%s ${stdout.trim()} -- || true`)).toBe("start\nrun\n");
  });

  test("a branch and an index come back with the objects that a later git gc has pruned", async () => {
    const { run, outside, undo } = await setUp(`git switch -qc keep; echo kept >k; git add k; git commit -qm k
      git switch -q -; git reflog expire --expire=now --all; echo staged >s; git add s`);
    await run("git branch -qD keep; git reset -q --hard");
    outside("git gc -q --prune=now");
    expect((await undo()).conflicts).toEqual([]);
    expect(outside("git fsck --no-dangling; git show keep:k :s")).toBe("kept\nstaged\n");
  });

  test("what the user commits and stashes in another worktree stays, though the run packs it", async () => {
    const { meanwhile, outside, main, top, undo } = await inLinkedWorktree();
    const stash = "echo wip >>README; git stash -qm";
    const { changes } = await meanwhile(
      `cd ${top}; ${MINE}; ${stash} mine; git branch left`,
      `${COMMIT}; ${stash} run; git gc -q`,
    );
    expect(Object.fromEntries(changes.refs.map(({ name, changedBy }) => [name, changedBy ?? "run"]))).toEqual({
      "refs/heads/job": "run",
      "refs/heads/left": "others",
      "refs/heads/main": "others",
      "refs/stash": "both",
    });
    const { kept } = await undo();
    expect(main(`${tip("main")}; ${tip("left")}; git status -s; git stash list --format=%gs`)).toBe(
      "mine\nmine\nOn main: mine\n",
    );
    expect(outside("git log --format=%s; git status -s")).toBe("start\n");
    expect(kept).toContainEqual({ path: `${top}/.git/refs/heads/main`, reason: "others", ref: "refs/heads/main" });
  });

  test("even with all, a worktree outside keeps its branch and its index, until they are named", async () => {
    const { meanwhile, main, top, undo } = await inLinkedWorktree();
    await meanwhile(`cd ${top}; ${MINE}; git branch left`, COMMIT);
    const { id, kept } = await undo({ all: true });
    expect(main(`${tip("main")}; git status -s; git branch --list left`)).toBe("mine\n");
    expect(kept).toContainEqual({
      path: `${top}/.git/refs/heads/main`,
      reason: "other-worktree",
      ref: "refs/heads/main",
    });
    await undo({ id, all: true, paths: [`${top}/.git`] });
    expect(main(tip("main"))).toBe("start\n");
  });

  test("what a run does to the main worktree's branch and index is undone", async () => {
    const { run, main, top, undo } = await inLinkedWorktree();
    await run(`${COMMIT}; git update-ref refs/heads/main HEAD; echo x >${top}/.git/index`);
    expect([(await undo()).kept, main("git log --format=%s; git status -s")]).toEqual([[], "start\n"]);
  });

  test("another worktree whose HEAD and index the run removed works again", async () => {
    const { run, outside, undo } = await setUp("git worktree add -q ../side");
    await run("rm -rf .git/worktrees/side/{HEAD,index,logs,reftable}");
    await undo();
    expect(outside("git -C ../side status -sb")).toBe("## side\n");
  });

  test("a worktree that the user adds during a run stays with its commit, and the run's own goes", async () => {
    const { meanwhile, outside, undo } = await setUp();
    await meanwhile(
      `git worktree add -q ../side; cd ../side; ${MINE}`,
      `${COMMIT}; git worktree add -q inner; git gc -q`,
    );
    await undo();
    const seen = outside(`cd ../side; git fsck --no-dangling; ${tip("HEAD")}; git branch --format='%(refname)'`);
    expect(seen).toBe("mine\nrefs/heads/main\nrefs/heads/side\n");
  });

  test.each([
    ["another worktree", "git worktree add -q ../feat feat"],
    ["this worktree", "git switch -q feat"],
  ])("the run's branch stays if %s is on it now", async (_, script) => {
    const { run, outside, undo } = await setUp();
    await run("git switch -qc feat; git commit -q --allow-empty -m work; git switch -q main");
    outside(script);
    expect((await undo({ force: true })).kept).toMatchObject([{ ref: "refs/heads/feat", reason: "checked-out" }]);
    expect(outside(tip("feat"))).toBe("work\n");
  });

  test.each([
    ["before the run's", (made) => made.meanwhile(MINE, COMMIT)],
    ["after the run's", (made) => made.afterwards(COMMIT, MINE)],
    ["after the run's, and packed", (made) => made.afterwards(COMMIT, `${MINE}; git gc -q`)],
    ["after the run has ended", (made) => made.run(COMMIT).then(() => made.outside(MINE))],
  ])("a commit of the user's on the run's branch, %s, is a conflict", async (_, play) => {
    const made = await setUp();
    await play(made);
    const before = made.everything();
    expect((await made.undo()).conflicts).toEqual([join(made.project, ".git/refs/heads/main")]);
    expect(made.everything()).toBe(before);
  });

  test.each([
    ["during the run", (made, script) => made.afterwards(COMMIT, script)],
    ["since", (made, script) => made.run(COMMIT).then(() => made.outside(script))],
  ])("what the user stages, deletes and packs %s stays, and is no conflict", async (_, play) => {
    const made = await setUp("git branch old");
    await play(made, "echo mine >mine; git add mine; git branch -qD old; git branch new main~; git gc -q");
    expect((await made.undo()).conflicts).toEqual([]);
    expect(made.outside(`${tip("main")}; git status -s; git branch`)).toBe("start\nA  mine\n* main\n  new\n");
  });

  test("HEAD does not go back to a branch that has been deleted since", async () => {
    const { run, outside, undo, project } = await setUp();
    await run("git switch -qc feat");
    outside("git branch -qD main");
    expect((await undo()).conflicts).toEqual([join(project, ".git/HEAD")]);
  });

  test("a submodule's branch goes back, and the user's commit in the project stays", async () => {
    const { meanwhile, outside, undo } = await setUp(`git clone -q . ../lib
      git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib`);
    await meanwhile(MINE, `cd lib; ${COMMIT}`);
    expect((await undo()).conflicts).toEqual([]);
    expect(outside(`${tip("main")}; git status -s; cd lib; ${tip("HEAD")}`)).toBe("mine\nstart\n");
  });

  test("a repository that the run made is not removed under later commits", async () => {
    const { run, undo, outside, project } = await setUp();
    await run("git init -q inner; cd inner; git commit -q --allow-empty -m one");
    outside("git -C inner branch mine");
    expect((await undo()).conflicts).toEqual([join(project, "inner/.git")]);
  });
}
