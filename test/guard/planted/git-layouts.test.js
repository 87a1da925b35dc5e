import { expect, test, vi } from "vitest";
import { expectPlanted, project } from "./support.js";

/** The subcommand of each git that the supervisor has started. */
const started = vi.hoisted(() => []);
vi.mock("../../../src/core/enforce/caged-git.js", async (importOriginal) => {
  const real = await importOriginal();
  const siteGit = (site, helper) => (command) => {
    started.push(command.args[0]);
    return real.siteGit(site, helper)(command);
  };
  return { ...real, siteGit };
});

const SUBMODULE = `git clone -q . $ROOT/lib; git -c protocol.file.allow=always submodule -q add $ROOT/lib lib
  git commit -qm lib; echo K=1 > lib/.env`;
const COMMIT = "echo x >> README; git commit -qam x";

test("git is started only after a run that has changed what git keeps, and goes through the history once", async () => {
  const { leave } = await project(`${SUBMODULE}; mkdir node_modules`);
  started.length = 0;
  await leave("echo x > src/new; mkdir node_modules/a; git log -1");
  expect(started).toEqual([]);
  await leave(COMMIT);
  expect(started).toEqual(["rev-list", "cat-file", "diff-tree"]);
});

test.each([
  ["a submodule", SUBMODULE, "lib/"],
  ["a sparse checkout", "git sparse-checkout set --sparse-index services", ""],
  ["a repository with SHA-256", "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm x", ""],
  ["a repository without commits", "rm -rf .git; git init -q; git add .", ""],
  [
    "a repository with borrowed objects and an included config",
    `mv .git $ROOT/first; git clone -qns $ROOT/first $ROOT/second; mv $ROOT/second/.git .; git reset -q
     echo '[a] b' > $ROOT/included; git config include.path $ROOT/included`,
    "",
  ],
])("in %s a commit plants nothing, and a staged secret is found", async (_, before, directory) => {
  const { leave } = await project(before, (root) => ({ read: [`${root}/first`, `${root}/included`] }));
  expectPlanted(await leave(`cd ./${directory}; ${COMMIT}`), {});
  expectPlanted(await leave(`cd ./${directory}; stage .env`), { [`${directory}.env`]: "index" });
});
