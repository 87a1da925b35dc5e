import { expect, test } from "vitest";
import { setUp } from "../../support/cage.js";
import { project } from "./support.js";

const ADD = "git -c protocol.file.allow=always submodule -q add";

test("a clone and a submodule that the run checks out are not listed", async () => {
  const { leave } = await project(`git clone -q . src/lib; echo lib >>.git/info/exclude
    ${ADD} $PWD/src/lib mod; git commit -qm mod; git submodule -q deinit mod; rm -rf .git/modules`);
  const script = "git clone -q . src/copy; git -c protocol.file.allow=always submodule -q update --init";
  expect(await leave(script)).toEqual({});
});

test("a new repository that does more than a clone is listed", async () => {
  const { leave } = await project("mkdir mine; echo x >mine/file; sleep 0.1");
  const planted = await leave(`for name in program elsewhere borrows installed; do git clone -q . src/$name; done
    git -C src/program config core.fsmonitor true; git -C src/elsewhere config core.worktree $PWD
    echo $PWD/.git/objects >src/borrows/.git/objects/info/alternates; mkdir src/installed/node_modules
    git init -q mine`);
  const names = ["mine", "src/borrows", "src/elsewhere", "src/installed", "src/program"];
  expect(Object.keys(planted), "what is planted").toEqual(names.map((name) => `${name}/.git/config`));
});

test("in a job's checkout, git's config is listed only if it names more than remotes", async () => {
  const { cage, project: repo } = await setUp();
  const checkout = await cage.checkout({ repo });
  const planted = async (...args) => (await cage.run(["git", ...args], { checkout })).planted;
  expect(await planted("remote", "add", "origin", "https://forge.invalid/app.git")).toEqual([]);
  expect(await planted("config", "core.fsmonitor", "true")).toEqual([`${checkout.path}/.git/config`]);
});
