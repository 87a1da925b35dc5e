import { expect, test } from "vitest";
import { expectAccess, furnish, pathIn } from "../../../support/access.js";
import { cageIn } from "../../../support/cage.js";
import { makeHome } from "../../../support/home.js";

const COMMIT = "echo more >> README && git add -A && git commit -qm caged && git log -1 --format='%s by %an <%ae>'";
const COMMITTED = { stdout: "caged by Dev <dev@example.invalid>\n", stderr: "" };

function addSubmodule(place, path) {
  place.git("clone", "-q", ".", pathIn(place, "~/upstream"));
  place.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", pathIn(place, "~/upstream"), path);
}

test("git's hooks and settings are protected, also in submodules, worktrees and nested repositories", async () => {
  const place = makeHome();
  addSubmodule(place, "libs/sub");
  place.git("worktree", "add", "-q", "trees/one");
  place.git("init", "-q", "vendor/nested");
  place.git("init", "-q", "--bare", "vendor/bare");
  place.git("config", "include.path", "../shared.gitconfig");
  furnish(place, { files: { "shared.gitconfig": "[color]\nui = auto\n" } });
  furnish(place, { files: ["scripts/hook"], symlinks: { ".git/hooks/pre-push": "scripts/hook" } });
  const directories = [".git", ".git/modules/libs/sub", "vendor/nested/.git", "vendor/bare"];
  await expectAccess(await cageIn(place), {
    readOnly: [
      ...directories.map((directory) => `${directory}/config`),
      ...["libs/sub/.git", "trees/one/.git", ".git/worktrees/one/commondir", "scripts/hook", "shared.gitconfig"],
    ],
    reserved: [
      ...directories.flatMap((directory) => [`${directory}/hooks/pre-commit`, `${directory}/commondir`]),
      ...[".git/config.worktree", ".git/worktrees/one/config.worktree"],
    ],
    writable: [...directories.map((directory) => `${directory}/HEAD`), "libs/sub/README", "trees/one/README"],
  });
});

test("core.hooksPath is protected, whether the repository or the user sets it", async () => {
  const place = furnish(makeHome(), { files: ["tools/hooks/pre-commit", "tools/other"] });
  place.git("config", "core.hooksPath", "tools/hooks");
  place.git("config", "--global", "core.hooksPath", ".githooks");
  await expectAccess(await cageIn(place), {
    readOnly: ["tools/hooks/pre-commit"],
    reserved: ["tools/hooks/pre-push", ".githooks/pre-commit"],
    writable: ["tools/other"],
  });
});

test("files that editors, direnv and agents obey are protected, and in tools their instructions too", async () => {
  const readOnly = [
    ".envrc",
    ".vscode/tasks.json",
    ".claude/settings.json",
    "packages/a/.envrc",
    "packages/a/.mcp.json",
  ];
  const instructions = ["AGENTS.md", "packages/a/CLAUDE.md"];
  const reserved = [".mcp.json", ".claude/settings.local.json", ".codex/config.toml", ".gemini/settings.json"];
  const place = furnish(makeHome(), { files: [...readOnly, ...instructions, ".vscode/extensions.json"] });
  await expectAccess(await cageIn(place), {
    readOnly,
    reserved,
    writable: [...instructions, ".vscode/extensions.json"],
  });
  await expectAccess(await cageIn(place, { profile: "tools", writeAllowlist: [place.project] }), {
    readOnly: [...readOnly, ...instructions],
    reserved: [...reserved, "CLAUDE.md"],
    writable: ["README"],
  });
});

test("a start-up file that a run makes deeper down is reported, and protected from the next run on", async () => {
  const caged = await cageIn(makeHome());
  const { planted } = await expectAccess(caged, { creatable: ["src/.envrc", "src/plain"] });
  expect(planted).toEqual([pathIn(caged, "src/.envrc")]);
  await expectAccess(caged, { readOnly: ["src/.envrc"], writable: ["src/plain"] });
});

test("in a linked worktree git commits as the user, and the main checkout stays out of reach", async () => {
  const place = makeHome();
  place.git("worktree", "add", "-q", pathIn(place, "~/projects/linked"));
  const caged = await cageIn(place, {}, { cwd: pathIn(place, "~/projects/linked/src") });
  expect(await caged.sh(`cd .. && ${COMMIT}`)).toMatchObject(COMMITTED);
  await expectAccess(caged, {
    closed: ["README", ".env"],
    readOnly: [".git/config", "~/projects/linked/.git", ".git/worktrees/linked/gitdir"],
    reserved: [".git/hooks/pre-commit", ".git/worktrees/linked/config.worktree"],
  });
});

test("in a submodule git commits as the user, and the superproject stays out of reach", async () => {
  const place = makeHome();
  addSubmodule(place, "sub");
  const caged = await cageIn(place, {}, { cwd: pathIn(place, "sub") });
  expect(await caged.sh(COMMIT)).toMatchObject(COMMITTED);
  await expectAccess(caged, {
    closed: ["README", ".git/HEAD"],
    readOnly: [".git/modules/sub/config", "sub/.git"],
    reserved: [".git/modules/sub/hooks/pre-commit"],
  });
});
