import { expect, test } from "vitest";
import { cageIn } from "../../support/cage.js";
import { SECRET } from "../../support/home.js";
import { expectPlanted, project, STAGE } from "./support.js";

const PROTECTED = "echo one > .envrc; git add .envrc; git commit -qm one; echo two > .envrc; git commit -qam two";
/** Sets `$made` to a commit with one more entry, and leaves the index as it is. */
const commitWith = (entry) => `made=$(export GIT_INDEX_FILE=$TMPDIR/index; git read-tree HEAD; stage ${entry}
  git commit-tree -p HEAD -m x $(git write-tree))`;

test("index entries for secrets and protected files are planted", async () => {
  const { leave, user } = await project(PROTECTED);
  const planted = await leave(`stage .env; git add -Nf services/api/.env; stage .envrc; stage .husky/pre-commit
    stage .vscode 120000; stage src/deep/.mcp.json; stage .env.local; stage .env.example; stage src/plain`);
  expectPlanted(planted, {
    ".env": "a secret",
    ".env.local": "a secret",
    "services/api/.env": "a secret",
    ".envrc": "a protected file",
    ".husky/pre-commit": "index",
    ".vscode": "index",
    "src/deep/.mcp.json": "index",
  });
  expect(user("git commit -qam mine; git show HEAD:.env")).toContain(SECRET);
});

test.each([
  ["a branch", "git branch other $made", "git switch -q other"],
  ["a packed tag", "git tag -am x other $made; git pack-refs --all", "git checkout -q other"],
  ["ORIG_HEAD", "echo $made > .git/ORIG_HEAD", "git reset -q --hard ORIG_HEAD"],
])("a commit that would overwrite a secret is planted when %s leads to it", async (_, name, obey) => {
  const { leave, user } = await project();
  expectPlanted(await leave(`${commitWith(".env")}; ${name}`), { ".env": "commit" });
  expect(user(`${obey}; cat .env`)).toBe("by-run\n");
});

test("a stash that would install a protected file is planted, also beneath another", async () => {
  const { leave, user } = await project();
  const planted = await leave(`${commitWith(".mcp.json")}; index=$(git commit-tree -p HEAD -m i HEAD^{tree})
    git stash store $(git commit-tree -p HEAD -p $index -m w $made^{tree}); echo x >> README; git stash -q`);
  expectPlanted(planted, { ".mcp.json": "stash pop" });
  expect(user("git stash pop -q stash@{1}; cat .mcp.json")).toBe("by-run\n");
});

test("an old commit that has a secret, and a new one that removes a protected file, are planted", async () => {
  const { leave } = await project(`git add -f .env; git commit -qm oops; git tag oops; git rm -q --cached .env
    git commit -qm mended; ${PROTECTED}`);
  const planted = await leave("git branch again oops; git rm -q --cached .envrc; git commit -qm gone");
  expectPlanted(planted, { ".env": "another version", ".envrc": "removes" });
});

test("a HEAD that is turned to an old branch with a secret is planted", async () => {
  const { leave, user } = await project(`git add -f .env; git commit -qm oops; git branch oops; git rm -q --cached .env
    git commit -qm mended; echo new > .env`);
  expectPlanted(await leave("echo 'ref: refs/heads/oops' > .git/HEAD"), { ".env": "another version" });
  expect(user("git reset -q --hard; cat .env")).toContain(SECRET);
});

test("a file that the run hides from git, and a secret that it stops hiding, are planted", async () => {
  const { leave } = await project(`git add -f .env; git commit -qm env; git update-index --skip-worktree .env
    echo MINE=1 >> .env`);
  const planted = await leave("git update-index --assume-unchanged README; git update-index --no-skip-worktree .env");
  expectPlanted(planted, { README: "would not show", ".env": "lost" });
});

test("a secret that git no longer ignores is planted", async () => {
  const { leave, user } = await project();
  expectPlanted(await leave("echo dist >> .gitignore"), {});
  const planted = await leave(`printf '.gitignore\n!.env\n' > services/.gitignore`);
  expectPlanted(planted, { "services/api/.env": "no longer ignores" });
  expect(user("git add -A; git show :services/api/.env")).toContain(SECRET);
});

test("from a linked worktree, an entry in the main checkout's index is planted", async () => {
  const { project: main, root, user, ...place } = await project("git worktree add -q ../linked");
  const { sh } = await cageIn({ ...place, root, project: main.replace(/app$/, "linked") });
  const { planted } = await sh(`${STAGE}; GIT_INDEX_FILE=${main}/.git/index stage .env`);
  expect(planted).toEqual([`${main}/.env`]);
  expect(user("git commit -qam mine; git show HEAD:.env")).toContain(SECRET);
});

test("ordinary work with git plants nothing", async () => {
  const { leave } = await project(`git branch base; ${PROTECTED}; git commit -q --amend -m amended
    git switch -qc old; echo old > .mcp.json; git add .; git commit -qm old; git switch -q main
    echo three > .envrc; git add .envrc; git update-index --split-index`);
  const steps = [
    "git status; echo x >> README; git commit -qam mine; git tag -am v v1; git branch again old",
    "git switch -qc topic; echo y > src/new; git add -A; git commit -qm y; git switch -q main; git merge -q --no-ff topic",
    "echo z >> README; git stash -q; git stash pop -q; git commit -qam z; git rebase -qf HEAD~1; git gc -q",
    "mkdir -p node_modules/a; echo K=1 > src/.env; git add -f src/.env; git commit -qm own; git reset -q HEAD~1",
  ];
  for (const step of steps) expect(await leave(step), step).toEqual({});
  expect(await leave("git clone -q -b base . src/copy; git init -q src/new.d")).toEqual({});
});
