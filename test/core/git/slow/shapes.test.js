// Shapes that only a current git has. It is on the user's PATH, and the system's git may be too old for them.
import { expect, test } from "vitest";
import { homeWith, testEverydayWork } from "../../../guard/shape-cases.js";
import { project, warned } from "../../../guard/support.js";

const bin = process.env.RUNCAGE_TEST_CURRENT_GIT;
if (!bin) throw new Error("Set RUNCAGE_TEST_CURRENT_GIT to a directory with git 2.48 or later, as .ci/run does.");
const REFTABLE = "git refs migrate --ref-format=reftable";

testEverydayWork("a reftable", REFTABLE, bin);

test("a replace ref in a reftable is listed", async () => {
  const { inside, project: cwd } = await project(`${REFTABLE}; git commit -q --allow-empty -m two`, {}, homeWith(bin));
  expect((await inside("git replace HEAD HEAD^")).planted).toEqual([`${cwd}/.git/reftable`]);
});

test("a commit and a tag in a reftable are said to be unsigned", async () => {
  const signing = "git config commit.gpgsign true; git config tag.gpgsign true";
  const { inside } = await project(`${REFTABLE}; git worktree add -q idle; ${signing}`, {}, homeWith(bin));
  const { warnings } = await inside("git commit -q --allow-empty -m mine; git tag -m one v1");
  const unsigned = warnings.filter(({ code }) => code === "GIT_UNSIGNED").map(({ message }) => message);
  expect(unsigned).toEqual([expect.stringMatching(/commit \w{12}, tag v1 in /)]);
});

test("a checkout is made of a reftable", async () => {
  const { cage, sh, project: repo } = await project(REFTABLE, {}, homeWith(bin));
  const checkout = await cage.checkout({ repo });
  await sh("echo fix >>README; git commit -qam fix", { checkout });
  expect(String(await checkout.diff())).toContain("+fix");
});

test("a worktree with relative paths is added and removed", async () => {
  const { inside, outside } = await project("", {}, homeWith(bin));
  const added = await inside("git worktree add -q --relative-paths two; git -C two commit -q --allow-empty -m x");
  expect([added.planted, added.warnings]).toEqual([[], []]);
  expect((await inside("git worktree remove two")).warnings).toEqual([]);
  outside("test ! -e two");
});

test("a migration of refs is refused, and leaves the repository whole", async () => {
  const { sh, outside } = await project("", {}, homeWith(bin));
  const before = outside("git log --oneline; ls .git");
  expect(warned(await sh(REFTABLE), "CHANGE_REFUSED")).toContain("outside the cage");
  expect(outside("git log --oneline; ls .git")).toBe(before);
});
