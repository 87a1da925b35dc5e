import { expect, test } from "vitest";
import { makeHome } from "../support/home.js";
import { BRANCHES, project, SETTINGS, stage, warned } from "./support.js";

/** What must hold in a repository of any shape. `script` gives it that shape, with the git in `bin` if that is named. */
export function testEverydayWork(shape, script, bin) {
  const setUp = () =>
    project(`${script}; echo PORT=1 >.env.test; git add -f .env.test; ${BRANCHES}`, {}, homeWith(bin));

  test(`with ${shape}, everyday work holds nothing and raises no alarm`, async () => {
    const { inside, outside } = await setUp();
    const base = outside("git rev-parse HEAD");
    const result = await inside(`git switch -q other; cat ${SETTINGS} .env.test; git switch -q main
      echo more >>README; git commit -qam more; git merge -q --no-edit other; echo x >>README; git stash -q; git gc -q`);
    expect([result.stdout, result.warnings, result.planted]).toEqual(["two\nPORT=1\n", [], []]);
    expect(result.evidence.baseCommit).toBe(base);
  });

  test(`with ${shape}, a run's version of a protected file is listed, and a later run does not install it`, async () => {
    const { inside, read, project: cwd } = await setUp();
    const { planted } =
      await inside(`${stage("by-run")}; git branch bad $(git commit-tree -p HEAD -m bad $(git write-tree))
      git reset -q`);
    expect(planted, "what is planted").toEqual([`${cwd}/${SETTINGS}`]);
    expect(warned(await inside("git switch -q bad"), "CHANGES_HELD")).toContain(SETTINGS);
    expect(read(SETTINGS)).toBe("one");
  });
}

export function homeWith(bin) {
  const place = makeHome();
  return bin ? { ...place, env: { ...place.env, PATH: `${bin}:${place.env.PATH}` } } : place;
}
