import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BRANCHES, killedAfter, project, SETTINGS, stage, warned } from "../support.js";

test("a switch installs and removes the user's own versions, with their modes and directories", async () => {
  const { inside, outside, read, project: root } = await project(BRANCHES);
  const result = await inside("git switch -q other; git diff-files --quiet");
  expect([read(SETTINGS), outside("test -x .husky/pre-commit; git status -s")]).toEqual(["two", ""]);
  expect([result.planted, result.warnings.filter(({ code }) => /^CHANGE/.test(code))]).toEqual([[], []]);
  await inside("git switch -q main");
  expect([read(SETTINGS), existsSync(join(root, ".husky"))]).toEqual(["one", false]);
});

test("what a run committed is not installed, by it or by a later run, even under a commit of the user's", async () => {
  const { sh, outside, read } = await project(BRANCHES);
  await sh(`${stage("by-run")}; git commit -qm x; git checkout -f HEAD -- .vscode`);
  outside("git commit -q --allow-empty -m mine");
  const result = await sh("git read-tree --empty; git checkout -f HEAD -- .vscode");
  expect(read(SETTINGS)).toBe("one");
  expect(warned(result, "CHANGES_HELD")).toContain(SETTINGS);
  outside(
    "git reset -q --hard other; echo three >.vscode/settings.json; git commit -qam three; git reset -q --hard HEAD~",
  );
  await sh("git reset -q --hard ORIG_HEAD");
  expect(read(SETTINGS)).toBe("three");
});

const ON_A_SIDE_BRANCH = `export GIT_INDEX_FILE=$PWD/src/index; git read-tree HEAD; ${stage("by-run")}
  commit=$(git commit-tree -p HEAD -m x $(git write-tree)); unset GIT_INDEX_FILE`;
const OBJECT = "object() { echo .git/objects/${1:0:2}/${1:2}; }";

test("a commit that a run brought in on a branch of its own is not installed by a later run", async () => {
  const { inside, read } = await project(BRANCHES);
  await inside(`${ON_A_SIDE_BRANCH}; git branch side $commit`);
  await inside("git switch -q side");
  expect(read(SETTINGS)).toBe("one");
});

test("what a run staged is not the user's for having gone into the user's commit", async () => {
  const { inside, outside, read } = await project(BRANCHES);
  await inside(stage("by-run"));
  outside("git commit -qm mine");
  await inside("git reset -q --hard");
  expect(read(SETTINGS)).toBe("one");
});

test("a commit that one run hides and the next supplies is not the user's", async () => {
  const { inside, read } = await project(BRANCHES);
  await inside(
    `${OBJECT}; ${ON_A_SIDE_BRANCH}; git branch side $commit; echo $commit >src/id; mv $(object $commit) src/kept`,
  );
  await inside(`${OBJECT}; mv src/kept $(object $(cat src/id)); git switch -q side`);
  expect(read(SETTINGS)).toBe("one");
});

test("a commit that a run names only through a link is not the user's, even once git has packed that ref", async () => {
  const { inside, outside, read } = await project(BRANCHES);
  const result = await inside(`${ON_A_SIDE_BRANCH}; echo $commit >src/id; ln -s $PWD/src/id .git/refs/heads/side`);
  outside("git pack-refs --all; rm -f .git/refs/heads/side");
  await inside("git switch -q side");
  expect([read(SETTINGS), warned(result, "HISTORY_UNRECORDED")]).toEqual(["one", expect.stringContaining("side")]);
});

test("a forged object does not put content into the user's history", async () => {
  const { sh, read } = await project(BRANCHES);
  const result = await sh(`${OBJECT}; ${ON_A_SIDE_BRANCH}
    cp -f $(object $(git rev-parse $commit:.vscode)) $(object $(git rev-parse other:.vscode))
    git restore -s $commit .vscode`);
  expect([read(SETTINGS), warned(result, "CHANGES_HELD")]).toEqual(["one", expect.any(String)]);
});

test("the commits of a run whose supervisor was killed are not the user's", async () => {
  const place = await project(BRANCHES);
  const { inside, outside, read } = place;
  await killedAfter(place, `${ON_A_SIDE_BRANCH}; git branch side $commit`);
  for (const run of ["first", "second"]) {
    await inside("git restore -s side .vscode");
    expect(read(SETTINGS), run).toBe("one");
  }
  await inside("git switch -q other");
  expect(outside(`cat ${SETTINGS}`)).toBe("two");
});

test("the user's uncommitted edit is never lost: it is stashed and comes back, or git is refused", async () => {
  const { sh, inside, read } = await project(`${BRANCHES}; echo edit >${SETTINGS}`);
  const refused = await sh("git reset -q --hard; git add -A; git reset -q --hard; git checkout -f other");
  expect(read(SETTINGS)).toBe("edit");
  expect(warned(refused, "CHANGE_REFUSED")).toContain("no commit or stash");
  const stashed = await inside(`git stash -q; cat ${SETTINGS}; git stash pop -q`);
  expect([stashed.stdout, read(SETTINGS), warned(stashed, "PROTECTED_FILE_REPLACED")]).toEqual([
    "two\n",
    "edit",
    undefined,
  ]);
  const dropped = await inside("git stash -q; git stash drop -q");
  const copy = /kept as (.*)\.$/.exec(warned(dropped, "PROTECTED_FILE_REPLACED"))[1];
  expect(readFileSync(copy, "utf8")).toBe("edit\n");
});

test("a link never takes a protected name, and programs other than git get an error", async () => {
  const { sh, read } = await project(BRANCHES);
  await sh(
    "git update-index --add --cacheinfo 120000,$(printf src/x | git hash-object -w --stdin),.envrc; git checkout .envrc; echo x >src/x",
  );
  const result = await sh(`echo x >.envrc || echo a; rm ${SETTINGS} || echo b; sed -i s/one/x/ ${SETTINGS} || echo c`);
  expect([result.stdout, read(".envrc"), read(SETTINGS)]).toEqual(["a\nb\nc\n", null, "one"]);
});

test("a protected file that the user never committed is not removed by a run that commits it first", async () => {
  const { sh, read } = await project("echo mine >.envrc");
  const result = await sh("git clean -fq; git add .envrc; git commit -qm x; git rm -q .envrc");
  expect([read(".envrc"), warned(result, "CHANGES_HELD")]).toEqual(["mine", expect.stringContaining(".envrc")]);
});
