import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { failure, withRepository } from "./support.js";

test("a checkout has the committed content with its modes, and no stash, staged secret, token or hook", async () => {
  const { checkout, inside, outside } = await withRepository(`git branch keep; git tag -am one v1
    echo STASHED > a; git stash -q; echo STAGED > key; git add key; git rm -qf --cached key; echo dirty > a
    git remote add origin https://me:TOKEN@forge.example/app; echo TOKEN > .git/hooks/pre-commit`);
  const made = await checkout();
  const state =
    "cat a; ./tool; git status -sb; git for-each-ref --format='%(refname)'; git fsck --no-progress; ls .git/hooks";
  expect(await inside(made, state)).toBe("one\n## main\nrefs/heads/keep\nrefs/heads/main\nrefs/tags/v1\n");
  const everything = "git cat-file --batch --batch-all-objects | tr -cd '[:print:]'; cat .git/config";
  expect(outside(everything)).toMatch(/(?=.*STASHED)(?=.*STAGED)(?=.*TOKEN)/s);
  expect(await inside(made, everything)).not.toMatch(/STASHED|STAGED|TOKEN/);
  expect(outside("find . -type f -links +1 -o -name alternates", made.path)).toBe("");
  await expect(checkout({ ref: "stash" })).rejects.toMatchObject(failure("CONFIG_INVALID", "no branch, tag or commit"));
});

test("ref is a branch, a tag or a commit, and never an option", async () => {
  const { checkout, outside, stateDir } = await withRepository(
    "git tag -am one v1; git branch größe; git commit -qm next --allow-empty",
  );
  const first = outside("git rev-parse HEAD~").trim();
  for (const ref of ["--all", "missing", "main:a"])
    await expect(checkout({ ref })).rejects.toMatchObject(failure("CONFIG_INVALID", JSON.stringify(ref)));
  expect(readdirSync(`${stateDir}/checkouts/v1`)).toEqual([]);
  for (const [ref, branch] of [
    ["größe", "größe\n"],
    ["v1", ""],
    [first.slice(0, 8), ""],
    ["main~1", ""],
  ]) {
    const { baseCommit, path } = await checkout({ ref });
    expect([baseCommit, outside("git branch --show-current", path)]).toEqual([first, branch]);
  }
});

test.each([
  ["a linked worktree", "git worktree add -qb side ../other HEAD~", "start\n"],
  ["a bare repository", "git clone -q --bare . ../other", "next\nstart\n"],
  ["a shallow clone", 'git clone -q --depth 1 "file://$PWD" ../other', "next\n"],
  [
    "one with SHA-256",
    "git init -q --object-format=sha256 ../other; git -C ../other commit -qm own --allow-empty",
    "own\n",
  ],
  [
    "one whose config includes a file elsewhere",
    "git clone -q . ../other; touch ~/more; git -C ../other config include.path ~/more",
    "next\nstart\n",
  ],
])("repo may be %s", async (_, prepare, log) => {
  const { checkout, outside } = await withRepository(`git commit -qm next --allow-empty; ${prepare}`);
  const made = await checkout({ repo: "../other" });
  expect(outside("git fsck --no-progress; git status -s; git log --format=%s", made.path)).toBe(log);
  expect(String(await made.diff())).toBe("");
});

test("a repository cannot stand for another one by a link that a run could have left", async () => {
  const { checkout } = await withRepository(
    `mkdir ../pointer; echo "gitdir: $PWD/.git" > ../pointer/.git; git clone -q --shared . ../borrower`,
  );
  await expect(checkout({ repo: "../pointer" })).rejects.toMatchObject(
    failure("CONFIG_INVALID", "a run could have left"),
  );
  await expect(checkout({ repo: "../borrower" })).rejects.toMatchObject(failure("CONFIG_INVALID", "git repack -a"));
});

test("a wrong request says what is wrong", async () => {
  const { cage, sh } = await withRepository("git init -q ../empty");
  for (const [request, text] of [
    [undefined, "takes { repo"],
    [{}, "takes { repo"],
    [{ repo: ".", id: "x" }, "takes { repo"],
    [{ repo: ".", branch: "main" }, '"branch" is not an option'],
    [{ repo: ".", ref: 1 }, "ref must be a string"],
    [{ repo: "https://forge.example/app" }, "does not exist"],
    [{ repo: "lib" }, "is no git repository"],
    [{ repo: "../empty" }, "Commit something first"],
  ])
    await expect(cage.checkout(request)).rejects.toMatchObject(failure("CONFIG_INVALID", text));
  await expect(cage.checkout({ id: "../../keys" })).rejects.toMatchObject({ code: "CHECKOUT_NOT_FOUND" });
  await expect(sh("true", { checkout: "main" })).rejects.toMatchObject(failure("CONFIG_INVALID", "checkout must be"));
});
