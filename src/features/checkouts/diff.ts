import { renameSync } from "node:fs";
import type { GitRunner } from "../../core/git/repository.js";
import { compare } from "./comparison.js";
import { stageWork } from "./stage.js";
import type { StoredCheckout } from "./store.js";
import { openSubmodules, pointerPatch, presentPointers } from "./submodules.js";

/** The patch from the mark, or else from the base commit, to the workspace's files. */
export function diffCheckout(stored: StoredCheckout, runner: GitRunner): Promise<Buffer> {
  return compare(stored, runner, "scratch", async (comparison) => {
    const { git } = comparison;
    const pointers = await openSubmodules(comparison);
    const [before = ""] = await git.lines(["write-tree"]);
    await stageWork(comparison);
    const files = await git.output(["diff-index", "--cached", "--patch", "--binary", before]);
    return Buffer.concat([await pointerPatch(comparison, pointers), files]);
  });
}

/** Makes the workspace's files the base of later patches. */
export function markCheckout(stored: StoredCheckout, runner: GitRunner): Promise<void> {
  return compare(stored, runner, "lasting", async (comparison) => {
    const pointers = await openSubmodules(comparison);
    await stageWork(comparison);
    stored.savePointers(await presentPointers(comparison, pointers));
    renameSync(`${comparison.scratch}/index`, `${stored.mark}/index`);
  });
}
