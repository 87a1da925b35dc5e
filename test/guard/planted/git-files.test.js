import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { expectPlanted, project } from "./support.js";

const STOPPED =
  "git commit -q --allow-empty -m two; GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -q -i HEAD~1";
const MONITOR = `config core.fsmonitor "touch $ROOT/ran; false"`;

test("a damaged git directory is planted, and so is the layout that git would find instead", async () => {
  const { leave, user, project: path } = await project();
  const planted = await leave(`mkdir -p .cache/g; cp -r .git/objects .git/refs .cache/g; cp .git/HEAD .
    echo .cache/g > commondir; echo broken > .git/HEAD; mkdir -p src/{objects,refs}; cp HEAD src`);
  expect(user("git rev-parse --absolute-git-dir")).toBe(`${path}\n`);
  expect(planted[".git/HEAD"], "the damage is planted").toContain("damaged");
  expect(planted.commondir, "the layout is planted").toContain("for a repository");
  expect(planted["src/HEAD"]).toContain("for a repository");
});

test("a git directory without its refs is planted", async () => {
  const { leave } = await project();
  const planted = await leave("mv .git/refs .git/gone");
  expectPlanted(planted, { ".git/refs": "damaged" });
});

test("links and pipes anywhere in a git directory are planted, but not the user's own", async () => {
  const { leave, user, home } = await project(`ln -s ../../README .git/info/mine; ln .git/logs/HEAD $ROOT/backup
    git worktree add -q $ROOT/other; mkdir src/old; ln -s ~/.bashrc src/old/link`);
  const planted = await leave(`git commit -q --allow-empty -m two; ln -sf ${home}/.bashrc .git/logs/refs/heads/main
    ln -s ${home} .git/objects/zz; ln -s ${home} .git/objects/pack/p; ln -f README .git/COMMIT_EDITMSG; mkfifo .git/FETCH_HEAD
    ln -sf ${home}/.bashrc .git/worktrees/other/logs/HEAD; mv src/old .git/logs/refs/heads/moved`);
  expectPlanted(planted, {
    ".git/logs/refs/heads/main": "symbolic link",
    ".git/logs/refs/heads/moved/link": "symbolic link",
    ".git/objects/zz": "symbolic link",
    ".git/objects/pack/p": "symbolic link",
    ".git/worktrees/other/logs/HEAD": "symbolic link",
    ".git/COMMIT_EDITMSG": "hard link",
    ".git/FETCH_HEAD": "pipe",
  });
  expect(user("git commit -q --allow-empty -m mine; cat ~/.bashrc")).toContain("commit: mine");
  expectPlanted(await leave("true"), {});
});

test("files that redirect git are planted", async () => {
  const { leave } = await project();
  const planted = await leave(`mkdir src/store .git/remotes; echo $PWD/src/store > .git/objects/info/alternates
    echo 'URL: /elsewhere' > .git/remotes/origin
    git replace $(git rev-parse HEAD:README) $(git rev-parse HEAD:src/main.c); git pack-refs --all`);
  expectPlanted(planted, {
    ".git/objects/info/alternates": "another place",
    ".git/remotes/origin": "remote",
    ".git/packed-refs": "replace ref",
  });
});

test("what a run adds to an unfinished rebase is planted", async () => {
  const { leave, user, root } = await project();
  expectPlanted(await leave(STOPPED), {});
  const planted = await leave(`cd .git/rebase-merge; echo " x touch $ROOT/ran" >> git-rebase-todo
    echo mine > strategy; echo -Sother > gpg_sign_opt; mkdir ../sequencer; echo '[options] STRATEGY=x' > ../sequencer/opts`);
  expectPlanted(planted, {
    ".git/rebase-merge/git-rebase-todo": "exec",
    ".git/rebase-merge/strategy": "merge program",
    ".git/rebase-merge/gpg_sign_opt": "sign",
    ".git/sequencer/opts": "cherry-pick",
  });
  user("rm .git/rebase-merge/gpg_sign_opt; git rebase --continue");
  expect(existsSync(`${root}/ran`)).toBe(true);
});

test("the user's own exec line is not the run's", async () => {
  const { leave } = await project(`${STOPPED}; printf 'break\nexec make\n' >> .git/rebase-merge/git-rebase-todo`);
  expectPlanted(await leave("git rebase --continue; grep -q make .git/rebase-merge/git-rebase-todo"), {});
});

test("a repository in a dependency tree is planted if its config or a hook would run something", async () => {
  const { leave } = await project(`git init -q node_modules/old; git -C node_modules/old ${MONITOR}`);
  const planted = await leave(`git clone -q . node_modules/plain; git init -q node_modules/a/node_modules/b
    git -C node_modules/a/node_modules/b ${MONITOR}; git init -q --bare .cache/bare; touch .cache/bare/hooks/update`);
  expectPlanted(planted, { "node_modules/a/node_modules/b/.git/config": "config", ".cache/bare/hooks/update": "hook" });
});

test("a gitlink is followed however deep it leads, also if an earlier run made it", async () => {
  const { leave, user, root } = await project();
  const deep = "node_modules/a/b/c";
  const link = `git init -q ${deep}; git -C ${deep} commit -q --allow-empty -m x; git add ${deep}; git commit -qm link`;
  expectPlanted(await leave(link), {});
  expectPlanted(await leave(`git -C ${deep} ${MONITOR}`), { [`${deep}/.git/config`]: "gitlink" });
  user(`git update-index --no-assume-unchanged ${deep}; git status`);
  expect(existsSync(`${root}/ran`)).toBe(true);
});

test("an index that git cannot read leaves the list incomplete", async () => {
  const { leave } = await project();
  expectPlanted(await leave("echo nonsense > .git/index", { incomplete: true }), {});
});
