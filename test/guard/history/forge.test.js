import { expect, test } from "vitest";
import { cageIn } from "../../support/cage.js";
import { startForge, TOKEN } from "../../support/forge.js";
import { makeHome } from "../../support/home.js";
import { BRANCHES, project, SETTINGS, stage, warned } from "../support.js";

/** A project with a forge. `colleague` commits the settings there, and `cageFor` gives a cage that may push those branches. */
async function withForge() {
  const home = makeHome();
  const place = await project(BRANCHES, {}, home);
  const forge = await startForge(home);
  place.outside(`git remote add origin ${forge.url()}; git clone -q ${home.root}/forge/firm/app.git ${home.root}/mate`);
  const colleague = (text, branch = "main") =>
    place.outside(
      `echo ${text} >${SETTINGS}; git commit -qam ${text}; git push -q origin HEAD:${branch}`,
      `${home.root}/mate`,
    );
  const cageFor = async (push) => {
    const git = { url: forge.url(), tokenEnv: "FORGE_TOKEN", push };
    const { sh } = await cageIn(home, { git }, { env: { FORGE_TOKEN: TOKEN } });
    return async (script) => {
      const result = await sh(`set -e; ${script}`);
      expect(result.exitCode, result.stderr).toBe(0);
      return result;
    };
  };
  return { ...place, colleague, cageFor };
}

test.each([0, 2])(
  "with protocol %i, an ordinary pull holds and plants nothing, and stays the user's history",
  async (version) => {
    const { colleague, cageFor, inside, outside, read } = await withForge();
    const routed = await cageFor(["agent/*"]);
    const pull = `git -c protocol.version=${version} pull -q --rebase origin main`;
    colleague("first");
    colleague("second");
    const result = await routed(`git switch -q other; git switch -q main; git commit -q --allow-empty -m own; ${pull}`);
    expect([read(SETTINGS), warned(result, "CHANGES_HELD"), result.planted], "after the pull").toEqual([
      "second",
      undefined,
      [],
    ]);
    colleague("third");
    await routed(pull);
    expect([read(SETTINGS), outside("git status -s")]).toEqual(["third", ""]);
    await inside("git switch -q --detach HEAD~3");
    expect(read(SETTINGS)).toBe("first");
  },
);

test("what comes from a branch that the run can push is held", async () => {
  const { colleague, cageFor, read } = await withForge();
  colleague("by-agent", "agent/x");
  const routed = await cageFor(["agent/*"]);
  const result = await routed("git fetch -q origin; git switch -q agent/x");
  expect([read(SETTINGS), warned(result, "CHANGES_HELD")]).toEqual(["one", expect.stringContaining(SETTINGS)]);
});

test("what comes from a branch that an earlier cage could push is held too", async () => {
  const { colleague, cageFor, read } = await withForge();
  const pushing = await cageFor(["agent/*"]);
  await pushing("true");
  colleague("by-agent", "agent/x");
  const fetching = await cageFor([]);
  await fetching("git fetch -q origin; git switch -q agent/x");
  expect(read(SETTINGS)).toBe("one");
});

test("a run's own commit does not become the user's by standing on the forge's, or under its name", async () => {
  const { colleague, cageFor, read } = await withForge();
  colleague("theirs");
  const routed = await cageFor(["agent/*"]);
  await routed(`git pull -q origin main; ${stage("by-run")}; git commit -qm x; git update-ref refs/remotes/origin/main HEAD
    git checkout -f HEAD -- .vscode`);
  await routed("git read-tree --empty; git checkout -f origin/main -- .vscode");
  expect(read(SETTINGS)).toBe("theirs");
});

test("what a run fetches by another way than the git route is held", async () => {
  const { colleague, cageFor, outside, read, root } = await withForge();
  colleague("theirs");
  outside(`git -C ${root}/mate bundle create -q $PWD/src/up.bundle main`);
  const routed = await cageFor([]);
  await routed("git pull -q src/up.bundle main");
  expect(read(SETTINGS)).toBe("one");
});
