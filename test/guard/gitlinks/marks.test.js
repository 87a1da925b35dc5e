import { existsSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { project, warned } from "../support.js";

const nested = (path) => `git init -q ${path}; git -C ${path} commit -q --allow-empty -m x`;
const monitor = (place, path) => `git -C ${path} config core.fsmonitor 'touch ${place.root}/ran; false'`;
const SUBMODULE = `git clone -q . src/lib; echo lib >>.git/info/exclude
  git -c protocol.file.allow=always submodule -q add $PWD/src/lib mod; git commit -qm mod`;
const WAIT = { timeout: 30_000 };

/** Runs the script, and calls `meanwhile` before the run ends. */
async function during(place, script, meanwhile) {
  const running = place.inside(`${script}; touch src/ready; until [ -e src/go ]; do sleep 0.05; done`);
  try {
    await Promise.race([running, vi.waitUntil(() => existsSync(`${place.project}/src/ready`), WAIT)]);
    await meanwhile();
  } finally {
    writeFileSync(`${place.project}/src/go`, "");
  }
  return running;
}

function statusRunsIt(place) {
  place.outside("git status");
  return existsSync(`${place.root}/ran`);
}

test("git status outside enters no repository that the run has added, until the user lifts the mark", async () => {
  const place = await project();
  const script = `${nested("src/x")}; ${monitor(place, "src/x")}; git add src/x; git ls-files -v src/x`;
  const result = await during(place, script, () => expect(statusRunsIt(place), "during the run").toBe(false));
  expect(result.stdout).toBe("h src/x\n");
  expect(statusRunsIt(place), "after the run").toBe(false);
  place.outside(/`(git update-index[^`]*)`/.exec(warned(result, "GITLINK_MARKED"))[1]);
  expect(statusRunsIt(place)).toBe(true);
});

test("a new gitlink is marked before its index takes effect", async () => {
  const place = await project();
  // With the lock taken, nobody can replace the index afterwards.
  const result =
    await place.inside(`${nested("src/x")}; cp .git/index src/next; GIT_INDEX_FILE=$PWD/src/next git add src/x
    touch .git/index.lock; mv src/next .git/index; git ls-files -v src/x; rm .git/index.lock`);
  expect(result.stdout, "the mark").toBe("h src/x\n");
});

test.each([
  ["a submodule that is not checked out", `${SUBMODULE}; git submodule -q deinit mod`, "mod", nested("mod")],
  ["a dependency tree", `${nested("node_modules/x")}; git add node_modules/x`, "node_modules/x", "true"],
])("an older gitlink into %s is marked from the start", async (_, before, path, script) => {
  const place = await project(before);
  await during(place, `${script}; ${monitor(place, path)}`, () =>
    expect(statusRunsIt(place), "during the run").toBe(false),
  );
});

test("an index that is copied into place is marked too, and a harmless repository does not hide one inside it", async () => {
  const place = await project();
  const script = `${nested("src/x")}; ${nested("src/x/y")}; git -C src/x add y; ${monitor(place, "src/x/y")}
    cp .git/index src/next; GIT_INDEX_FILE=$PWD/src/next git add src/x; cp src/next .git/index`;
  const isMarked = () => expect(place.outside("git ls-files -v src/x"), "the mark").toBe("h src/x");
  const result = await during(place, script, () => vi.waitFor(isMarked, { timeout: 5000 }));
  expect(warned(result, "GITLINK_MARKED")).toContain("src/x/y/.git/config");
  expect(statusRunsIt(place)).toBe(false);
});

test("a submodule that the run checks out is marked only for that run, and a commit that git missed is named", async () => {
  const place = await project(`${SUBMODULE}; git submodule -q deinit mod`);
  const first = await place.inside("git submodule -q update --init; git -C mod commit -q --allow-empty -m new");
  expect(warned(first, "GITLINK_UNSTAGED")).toContain("git add");
  expect(place.outside("git ls-files -v mod; git status --porcelain mod")).toBe("H mod\n M mod");
  const second = await place.inside("git commit -qam bump; git ls-files -v mod");
  expect([second.stdout, warned(second, "GITLINK_UNSTAGED")]).toEqual(["H mod\n", undefined]);
});
