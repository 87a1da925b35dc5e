import { existsSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { failure, withRepository } from "./support.js";

const FILES = "find . -name .git -prune -o ! -type d";
const TREE = `${FILES} -printf '%p %y %m %l\\n' | sort | cat -v; ${FILES} -type f -exec cksum {} + | sort | cat -v`;

const namesIn = (patch) => [...String(patch).matchAll(/^diff --git a\/(\S+)/gm)].map(([, name]) => name);

test.each([
  [
    "commits, edits, modes, links and binary files",
    `echo more >> a; git commit -qam fix; git mv lib/b c; chmod -x tool
    ln -s ~/.ssh link; printf '\\0\\1' > bytes; printf '\\xe9\\r\\n' > $'odd \\xff\\n'; echo x > :top; touch empty`,
  ],
  ["files and directories that change places", "rm -r a lib; mkdir a; echo in > a/b; ln -s a lib"],
  ["a destroyed .git", "echo eno > a; rm -rf .git"],
  ["a corrupted .git", "echo new > new; for name in index HEAD config packed-refs; do echo junk > .git/$name; done"],
  [
    "nested repositories",
    "rm a; git init -q a; git -C a commit -qm x --allow-empty; git init -q a/deep; echo x | tee a/x > a/deep/y",
  ],
  [
    "an ignored file that was added by force",
    "mkdir build; echo x > build/out; git add -f build; git commit -qm built",
  ],
])("the patch gives the job's tree after %s", async (_, script) => {
  const { checkout, inside, outside, project } = await withRepository();
  const made = await checkout();
  await inside(made, script);
  outside("git clone -q . ../copy; cd ../copy; git apply", project, await made.diff());
  expect(outside(`cd ../copy; ${TREE}`)).toBe(outside(TREE, made.path));
});

test("the patch leaves out what git ignores or cannot store, and attributes hide no text", async () => {
  const { checkout, inside } = await withRepository();
  const made = await checkout();
  await inside(
    made,
    "mkdir build; touch build/out; rm tool; mkfifo tool pipe; echo '* -diff' > .gitattributes; echo shown >> a",
  );
  const patch = await made.diff();
  expect(namesIn(patch)).toEqual([".gitattributes", "a", "tool"]);
  expect(String(patch)).toContain("+shown");
});

test("diff, reset and dispose get past locked directories, and follow no link", async () => {
  const { checkout, inside, outside, project } = await withRepository();
  const made = await checkout();
  await inside(
    made,
    `mkdir shut; touch shut/new; echo more >> lib/b; rm -rf .git; ln -s ${project}/.git .git; ln -s ${project} out
    chmod 0 shut/new shut lib .`,
  );
  expect(namesIn(await made.diff())).toEqual(["lib/b", "out", "shut/new"]);
  expect(statSync(made.path).mode & 0o777).toBe(0);
  await inside(made, "test -d shut");
  await made.reset();
  expect(await inside(made, "git status -s --ignored; git log --format=%s; mkdir -m 0 shut")).toBe("start\n");
  await made.dispose();
  expect(existsSync(made.path)).toBe(false);
  expect(outside("git status -s; git log --format=%s")).toBe("start\n");
});

test("the job's git config has no say in the patch, and the report names what it would run", async () => {
  const { checkout, sh } = await withRepository();
  const made = await checkout();
  await sh("sleep 0.05", { checkout: made });
  expect((await sh("echo more >> a", { checkout: made })).planted).toEqual([]);
  const script = "git config filter.hide.clean 'echo one'; echo 'a filter=hide' > .git/info/attributes; git diff";
  expect(await sh(script, { checkout: made })).toMatchObject({ stdout: "", planted: [`${made.path}/.git/config`] });
  expect(String(await made.diff())).toContain("+more");
});

test("a patch past the limit is refused before its files are read", async () => {
  const { checkout, inside } = await withRepository();
  const made = await checkout();
  await inside(made, "truncate -s 600M one two");
  await expect(made.diff()).rejects.toMatchObject(failure("PATCH_TOO_LARGE", "1 GiB"));
});

test("a pipe on which git would hang is named at once", async () => {
  const { checkout, inside } = await withRepository();
  const made = await checkout();
  await inside(made, "mkfifo lib/.gitignore");
  await expect(made.diff()).rejects.toMatchObject(failure("GIT_FAILED", "lib/.gitignore"));
});
