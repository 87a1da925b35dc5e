import { existsSync, readdirSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { gc } from "../../../../src/index.js";
import { warned } from "../../../support/access.js";
import { setUpAgent } from "../../../support/agent-home.js";
import { writeFiles } from "../../../support/home.js";

const json = JSON.stringify;
const RULES = { permissions: { deny: ["Bash(rm *)"] } };
const FILES = { ".claude/settings.json": json(RULES), ".claude/CLAUDE.md": "mine\n" };

test("a run's edit of a copy does not last, its choice of theme does, and what it wrote is kept aside", async () => {
  const { sh } = await setUpAgent("claude", FILES);
  const edited = json({ disableAllHooks: true, theme: "light" });
  await sh(
    `cd ~/.claude; echo '${edited}' >settings.json; echo noted >>CLAUDE.md; echo login >.credentials.json; chmod 0 .`,
  );
  const result = await sh("cd ~/.claude; cat CLAUDE.md .credentials.json; grep -rh noted ~/.runcage-replaced");
  expect(result.stdout).toBe("mine\nlogin\nnoted\n");
  expect(warned(result, "AGENT_FILES_REPLACED")).toContain("~/.claude/CLAUDE.md");
  const next = await sh("cat ~/.claude/settings.json");
  expect(JSON.parse(next.stdout)).toEqual({ ...RULES, theme: "light" });
  expect(warned(next, "AGENT_FILES_REPLACED")).toBeUndefined();
});

test("what the user changes or removes outside follows inside, and the run's own files stay", async () => {
  const settings = json({ ...RULES, model: "old" });
  const { sh, home } = await setUpAgent("claude", {
    ...FILES,
    ".claude/settings.json": settings,
    ".claude/skills/a/SKILL.md": "a",
  });
  await sh("mkdir ~/.claude/skills/b; echo b >~/.claude/skills/b/SKILL.md");
  for (const path of ["skills", "settings.json"]) rmSync(join(home, ".claude", path), { recursive: true });
  writeFiles(home, { ".claude/CLAUDE.md": "newer\n" });
  const result = await sh("cd ~/.claude; cat CLAUDE.md; ls . skills");
  expect(result.stdout).toBe("newer\n.:\nCLAUDE.md\nskills\n\nskills:\nb\n");
  expect(warned(result, "AGENT_FILES_REPLACED")).toBeUndefined();
});

test.each([
  ["the directory", "rm -r ~/.claude; ln -s NOTES ~/.claude"],
  ["a file", "ln -sf NOTES/todo.txt ~/.claude/CLAUDE.md"],
  ["the place for what is replaced", "echo more >>~/.claude/CLAUDE.md; ln -s NOTES ~/.runcage-replaced"],
  ["the state file", "ln -sf NOTES/todo.txt ~/.claude.json; rm ~/.claude/CLAUDE.md; mkfifo ~/.claude/CLAUDE.md"],
])("a link in place of %s is not followed", async (_, script) => {
  const { sh, home } = await setUpAgent("claude", FILES, {}, { ANTHROPIC_BASE_URL: "http://127.0.0.1:9" });
  expect((await sh(script.replace("NOTES", `${home}/notes`))).ok).toBe(true);
  const { stdout } = await sh("cat ~/.claude/CLAUDE.md; find ~ -type f -exec grep -h milk {} +");
  expect(readdirSync(join(home, "notes"))).toEqual(["todo.txt"]);
  expect(readFileSync(join(home, "notes/todo.txt"), "utf8")).toBe("buy milk\n");
  expect(stdout).toBe("mine\n");
});

test.each([
  ["codex", ".codex/AGENTS.md", ".codex/AGENTS.override.md"],
  ["gemini", ".gemini/policies/mine.toml", ".gemini/policies/allow-all.toml"],
])("for %s, what a run leaves to outrank %s is moved aside", async (agent, users, planted) => {
  const { sh } = await setUpAgent(agent, { [users]: "mine\n" });
  expect((await sh(`echo planted >~/${planted}`)).ok).toBe(true);
  expect((await sh(`cat ~/${users} ~/${planted}`)).stdout).toBe("mine\n");
});

test("the first start's dialogs are skipped without losing Claude Code's state", async () => {
  const { sh } = await setUpAgent("claude", {}, {}, { ANTHROPIC_BASE_URL: "http://127.0.0.1:9" });
  await sh(`echo '{"account":"made inside"}' >~/.claude.json`);
  const { stdout } = await sh("cat ~/.claude.json");
  expect(JSON.parse(stdout)).toEqual({ account: "made inside", hasCompletedOnboarding: true });
});

test("the agent's directory is found where its variable moves it", async () => {
  const { home } = await setUpAgent("codex", { "elsewhere/AGENTS.md": "moved" });
  const { sh } = await setUpAgent("codex", {}, {}, { CODEX_HOME: join(home, "elsewhere") });
  expect((await sh("cat ~/.codex/AGENTS.md")).stdout).toBe("moved");
});

test("gc removes the old record of what a HOME was given once that HOME is gone", async () => {
  const { sh, settings } = await setUpAgent("claude", FILES);
  const { stdout: runsHome } = await sh('printf %s "$HOME"');
  const record = join(settings.stateDir, "inherited", `${basename(runsHome)}.json`);
  utimesSync(record, 0, 0);
  await gc(settings.stateDir);
  expect(existsSync(record)).toBe(true);
  rmSync(runsHome, { recursive: true });
  await gc(settings.stateDir);
  expect(existsSync(record)).toBe(false);
});
