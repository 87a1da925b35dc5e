import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { gc, held } from "../../../src/index.js";
import { backdate } from "../../support/home.js";
import { BRANCHES, project, SETTINGS } from "../support.js";

test("gc removes old copies, drafts and empty records, but no held change and no record of a run's commits", async () => {
  const { inside, stateDir, project: cwd } = await project(`${BRANCHES}; echo mine >${SETTINGS}`);
  await inside("git stash -q; echo x >.envrc.tmp; mv .envrc.tmp .envrc");
  const pathsIn = (name) => readdirSync(`${stateDir}/${name}`).map((each) => `${stateDir}/${name}/${each}`);
  const [[copy], [change], [record]] = ["replaced", "held", "history"].map(pathsIn);
  const [draft, empty] = [`${stateDir}/held/.runcage-0123456789abcdef`, `${stateDir}/history/1`];
  writeFileSync(draft, "{");
  mkdirSync(empty);
  expect(await gc(stateDir)).toEqual({ removed: [], failed: [] });

  backdate(31, copy, change, record, draft, empty);
  const listed = await gc(stateDir, { dryRun: true });
  expect(listed.removed.map(({ path }) => path)).toEqual([copy, draft, empty]);
  expect(await gc(stateDir)).toEqual(listed);
  expect(["replaced", "held", "history"].map(pathsIn)).toEqual([[], [change], [record]]);
  expect((await held(stateDir, { cwd })).changes).toHaveLength(1);
});
