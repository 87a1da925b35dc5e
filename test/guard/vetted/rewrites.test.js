import { expect, test } from "vitest";
import { accept } from "../../../src/index.js";
import { cageIn } from "../../support/cage.js";
import { project, warned } from "../support.js";

const FILES = `echo 'export A=1' >.envrc; printf '#!/bin/sh\\n' >.git/hooks/pre-commit; chmod 755 .git/hooks/pre-commit`;
const STAMPS = "stat -c '%i %a %z' .envrc .git/hooks/pre-commit .git/config";
/** What husky does at each `npm install`. */
const INSTALLER = `echo 'const fs = require("fs");
  require("child_process").execFileSync("git", ["config", "core.hooksPath", ".husky/_"]);
  fs.rmSync(".husky/_/husky.sh", { force: true });
  fs.mkdirSync(".husky/_", { recursive: true });
  fs.writeFileSync(".husky/_/.gitignore", "*");
  fs.copyFileSync("README", ".husky/_/h");
  fs.writeFileSync(".husky/_/pre-commit", "#!/bin/sh\\necho hooked", { mode: 0o755 });
  fs.writeFileSync(".husky/_/husky.sh", "old");' >install.cjs
  mkdir .husky; touch .husky/pre-commit; ${process.execPath} install.cjs; git add -A; git commit -qm hooks`;

test("a protected file is written with the bytes that it has, in every usual way, and is never touched", async () => {
  const { inside, outside } = await project(FILES);
  const before = outside(STAMPS);
  const result = await inside(`for file in .envrc .git/hooks/pre-commit; do
      cp -p $file src/copy; cat src/copy >$file; cp -p src/copy $file; chmod --reference src/copy $file
      install -m $(stat -c %a $file) src/copy $file; mv src/copy $file; test ! -e src/copy
    done
    sed -i s/B/C/ .envrc; tar cf src/all.tar .envrc; tar xf src/all.tar; git config core.bare false`);
  expect(outside(STAMPS)).toBe(before);
  expect([result.warnings, result.planted]).toEqual([[], []]);
});

test("other bytes reach no protected file: they are held, refused with a warning, or fail", async () => {
  const { inside, outside, read, stateDir, project: cwd } = await project(FILES);
  const before = outside(STAMPS);
  const result = await inside(`echo 'export A=2' >src/other; cat src/other >.envrc; echo other >.git/hooks/pre-commit
    for change in 'mv src/other .envrc' 'echo more >>.envrc' 'chmod +x .envrc' 'rm .git/hooks/pre-commit' 'echo >.mcp.json'; do
      (eval "$change") && echo "$change"
    done; true`);
  expect(result.stdout, "what succeeded").toBe("");
  expect(outside(STAMPS)).toBe(before);
  expect(warned(result, "CHANGE_REFUSED")).toMatch(/pre-commit was not changed.*other content/);
  expect(warned(result, "CHANGES_HELD")).toContain(".envrc");
  await accept(stateDir, { cwd });
  expect(read(".envrc")).toBe("export A=2");
});

test("under the user's own protect, an open for writing fails, and a rename or a mode that changes nothing succeeds", async () => {
  const place = await project();
  const { sh } = await cageIn(place, { protect: [`${place.project}/README`] });
  const result = await sh(
    "cp README copy; cat copy >README || echo refused; chmod --reference copy README && mv copy README",
  );
  expect([result.stdout, result.exitCode]).toEqual(["refused\n", 0]);
});

test("an installer of hooks runs again, and a hook that it only removes stays", async () => {
  const { inside, read } = await project(INSTALLER);
  expect((await inside(`${process.execPath} install.cjs`)).warnings).toEqual([]);
  const result = await inside(`${process.execPath} -e 'fs.rmSync(".husky/_/pre-commit")'`);
  expect(warned(result, "CHANGES_HELD")).toContain(".husky/_/pre-commit");
  expect(read(".husky/_/pre-commit")).toContain("hooked");
});

test("a worktree gets the hooks that the main checkout has, and no others", async () => {
  const place = await project(`${INSTALLER}; git worktree add -q ../two`);
  const { sh } = await cageIn(place, {}, { cwd: `${place.project}/../two` });
  const first = await sh("mkdir .husky/_; echo other >.husky/_/pre-commit; echo new >.husky/_/pre-push");
  expect(place.outside("ls -A ../two/.husky/_ || true"), "the hooks").toBe("");
  expect(warned(first, "CHANGES_HELD")).toContain("pre-commit");
  const result = await sh(`${process.execPath} install.cjs && git commit -q --allow-empty -m x`);
  expect([result.exitCode, result.stderr, result.planted]).toEqual([0, "hooked\n", []]);
  place.outside("diff -r .husky ../two/.husky");
});
