import { expect, test } from "vitest";
import { expectAccess, furnish, pathIn } from "../../../support/access.js";
import { cageIn } from "../../../support/cage.js";
import { makeHome } from "../../../support/home.js";
import { expectPlanted, project } from "../../../guard/planted/support.js";

const write = (path, text) => `mkdir -p "$(dirname ${path})"; cat >${path} <<'END'\n${text}\nEND\nchmod +x ${path}\n`;

test("what .envrc sources or loads is protected, through further files, whether it exists or not", async () => {
  const place = await project(
    write(".envrc", '. ./sh/a.sh\nsource "$PWD/sh/b.sh"\nsource_env conf\nsource_env_if_exists .private\ndotenv vars') +
      write("sh/a.sh", 'source "$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)/c.sh"\ncat sh/data') +
      write("conf/.envrc", "source_up shared.sh\nfor f in parts/*.sh; do . $f; done") +
      write("conf/parts/one.sh", ":") +
      write("mise.toml", '[env]\n_.source = ["{{config_root}}/sh/mise.sh"]') +
      "touch sh/b.sh sh/c.sh sh/data sh/mise.sh vars",
  );
  await expectAccess(place, {
    readOnly: ["sh/a.sh", "sh/b.sh", "sh/c.sh", "sh/mise.sh", "vars", "conf/parts/one.sh"],
    reserved: [".private", "shared.sh"],
    writable: ["sh/data"],
  });
});

test("what hooks source is protected, however they find it", async () => {
  const place = await project(
    write(".git/hooks/pre-commit", '#!/bin/sh\n. "$(git rev-parse --show-toplevel)/sh/a.sh"\n. sh/b.sh') +
      write(".husky/pre-push", '. "$(dirname -- "$0")/../sh/c.sh"\ncd sh && . ./d.sh') +
      write("tools/hook", '#!/usr/bin/env bash\nhere=$(readlink -f "$0")\nsource "${here%/*}/e.sh"') +
      write(".git/hooks/post-merge", "#!/usr/bin/python3\nsource = 1\n. sh/other.sh") +
      "ln -s ../../tools/hook .git/hooks/commit-msg; mkdir sh; touch sh/{a,b,c,d,other}.sh tools/e.sh",
  );
  await expectAccess(place, {
    readOnly: ["sh/a.sh", "sh/b.sh", "sh/c.sh", "sh/d.sh", "tools/e.sh"],
    writable: ["sh/other.sh"],
  });
});

test("a program that a hook runs, and a virtualenv's script, stay writable and are listed if they change", async () => {
  const settings = { hooks: { Stop: [{ hooks: [{ command: 'python3 "$CLAUDE_PROJECT_DIR"/sh/stop.py' }] }] } };
  const { leave } = await project(
    write(".envrc", "source .venv/bin/activate") +
      write(".husky/pre-commit", "./sh/lint.sh README") +
      write(".claude/settings.json", JSON.stringify(settings)) +
      write("sh/lint.sh", ". sh/common.sh") +
      "touch sh/common.sh sh/stop.py",
  );
  expectPlanted(await leave("echo more >>README"), {});
  expectPlanted(await leave("mkdir -p .venv/bin; echo : | tee -a sh/* .venv/bin/activate"), {
    ".venv/bin/activate": ".envrc sources or runs it",
    "sh/lint.sh": "pre-commit",
    "sh/common.sh": "pre-commit",
    "sh/stop.py": "settings.json",
  });
});

test("a launcher that a hook runs is not listed when an install writes it anew with the same bytes", async () => {
  const launcher = (text) => write("node_modules/.bin/lint", text);
  // husky's own hooks name about as many files that do not exist.
  const absent = Array.from({ length: 80 }, (_, at) => `./absent-${at}\n`).join("");
  const { leave } = await project(write(".husky/pre-commit", `${absent}./node_modules/.bin/lint`) + launcher("echo a"));
  expectPlanted(await leave(`rm node_modules/.bin/lint; ${launcher("echo a")}`), {});
  expectPlanted(await leave(launcher("echo b")), { "node_modules/.bin/lint": "pre-commit" });
});

test("a path in git's config is protected when it is marked :(optional)", async () => {
  const place = furnish(makeHome(), { files: [".githooks/pre-commit", "tools/watch", "tools/other"] });
  furnish(place, { files: { extra: "[color]\nui = auto\n" } });
  place.git("config", "core.hooksPath", ":(optional).githooks");
  place.git("config", "include.path", ":(optional)../extra");
  place.git("config", "init.templateDir", ":(optional)template");
  place.git("config", "core.fsmonitor", ":(optional)tools/watch");
  await expectAccess(await cageIn(place), {
    readOnly: [".githooks/pre-commit", "tools/watch", "extra"],
    reserved: [":(optional).githooks/pre-commit", "template/config"],
    writable: ["tools/other"],
  });
});

test("an agent's directory is protected but for what it works in, and so is each of mise's configs", async () => {
  const readOnly = [".claude/statusline.sh", "mise.ci.toml", ".config/mise/config.ci.toml", "src/.mise.toml"];
  const instructions = [".claude/rules/style.md", ".claude/CLAUDE.md"];
  const working = [".claude/worktrees/one/file", ".claude/plans/plan.md", ".claude/scheduled_tasks.lock"];
  const place = furnish(makeHome(), { files: [...readOnly, ...instructions, ...working] });
  const { planted } = await expectAccess(await cageIn(place), {
    readOnly,
    reserved: [
      ".claude/scheduled_tasks.json",
      ".agents/skills/a/SKILL.md",
      "tui.json",
      "mise.toml",
      ".mise/conf.d/a.toml",
    ],
    writable: [...instructions, ...working],
    creatable: [".claude/unknown.json", "mise.test.toml", ".claude/debug.log"],
  });
  expect(planted).toEqual([pathIn(place, ".claude/unknown.json"), pathIn(place, "mise.test.toml")]);
  await expectAccess(await cageIn(place, { profile: "tools", writeAllowlist: [place.project] }), {
    readOnly: instructions,
    writable: working,
  });
});
