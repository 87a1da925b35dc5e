import { expect, test } from "vitest";
import { expectPlanted, project } from "./support.js";

const NAMED = {
  "filter.x.clean": "src/a.sh %f",
  "diff.x.textconv": "python3 -u src/b.py",
  "merge.x.driver": "env A=1 sh 'src/c d.sh' %O %A",
  "alias.x": '!f() { "$(git rev-parse --show-toplevel)/src/e.sh" "$@"; }; f',
  "core.pager": "cat | ./src/f.sh",
  "credential.https://example.invalid.helper": "!cd src && node g.js",
  "gpg.program": "src/h i.sh",
};
const SCRIPTS = ["a.sh", "b.py", "c d.sh", "e.sh", "f.sh", "g.js", "h i.sh", "j.sh"];

test("scripts that a git config names are protected, and the files that they are given are not", async () => {
  const { git, user, sh } = await project("echo : > 'src/h i.sh'; echo : > src/a.sh");
  for (const [key, value] of Object.entries(NAMED)) git("config", key, value);
  user("git config --global core.editor '~/projects/app/src/j.sh'; git config alias.y '!cat README src/main.c'");
  const files = [...SCRIPTS, "main.c", "../README"].map((name) => `'${name}'`).join(" ");
  const { stdout, denials } = await sh(`cd src; for file in ${files}; do echo >> "$file" && echo "$file"; done`);
  expect(String(stdout), "what could be written").toBe("main.c\n../README\n");
  expect(new Set(denials.map(({ rule }) => rule))).toEqual(new Set(["git-program"]));
});

test("a named program among the dependencies stays writable, and is planted when it changes", async () => {
  const { leave } = await project(`mkdir -p node_modules/.bin; echo : > node_modules/.bin/tool; echo all: > Makefile
    git config filter.x.clean node_modules/.bin/tool; git config alias.m '!make'`);
  expectPlanted(await leave("echo x >> README"), {});
  const planted = await leave("echo x >> node_modules/.bin/tool; echo >> Makefile");
  expectPlanted(planted, { "node_modules/.bin/tool": "git's config", Makefile: "git's config" });
});
