// reftable needs git 2.45 or later. RUNCAGE_TEST_CURRENT_GIT names the directory in which such a git lies.
import { expect, test } from "vitest";
import { changeRefs, readRefs } from "../../../../src/core/git/refs.js";
import { testRefs } from "../ref-cases.js";
import { makeRepository } from "../support.js";

const bin = process.env.RUNCAGE_TEST_CURRENT_GIT;
if (!bin) throw new Error("Set RUNCAGE_TEST_CURRENT_GIT to a directory with git 2.45 or later, as .ci/run does.");
const program = { path: `${bin}/git`, files: [`${bin}/git`, bin.replace(/bin$/, "lib")] };

const setUp = testRefs(() => makeRepository(["--ref-format=reftable"], program));

test("a ref such as CHERRY_PICK_HEAD, which has no file in a reftable, is read and deleted", async () => {
  const { git, open, first } = setUp();
  git("-C", "../side", "update-ref", "CHERRY_PICK_HEAD", first);
  const { caged, worktrees } = open();
  const scope = { worktrees, rootRefs: true };
  const name = "worktrees/side/CHERRY_PICK_HEAD";
  expect((await readRefs(caged, scope)).get(name)).toBe(first);
  await changeRefs(caged, [{ name, expected: first, value: undefined }], { ...scope, reason: "taken back" });
  expect((await readRefs(caged, scope)).has(name)).toBe(false);
});
