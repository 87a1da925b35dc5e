import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { setUpAgent } from "../support/agent-home.js";

const HOOK = 'sh "$RUNCAGE_HOOK" PostToolUse </dev/null';
const contextOf = (line) => JSON.parse(line).hookSpecificOutput.additionalContext;

test("the model is told what this run can write and reach, after the user's own text", async () => {
  const { start, project } = await setUpAgent("claude", {}, { network: { allow: ["*.docs.example"] } });
  const { valuesOf, args } = await start("--append-system-prompt", "Be brief.", "-p");
  const [prompt] = valuesOf("--append-system-prompt-file");
  expect(prompt).toMatch(/^Be brief\.\n\nYou run inside runcage/);
  for (const text of [`write in "${project}"`, "*.docs.example:", "$RUNCAGE_DENIALS", "runcage allow"])
    expect(prompt).toContain(text);
  expect(args).not.toContain("--append-system-prompt");
});

test("an unattended run with an open network is told so", async () => {
  const { start } = await setUpAgent("claude", {}, { profile: "tools", network: "open" });
  const [prompt] = (await start()).valuesOf("--append-system-prompt-file");
  expect(prompt).toContain("The network is open.");
  expect(prompt).not.toContain("runcage allow");
});

test.each([
  [[], "From the config."],
  [["-p", "work"], "From the profile."],
  [["exec", "-c", "developer_instructions=From an option."], "From an option."],
])("Codex with %j keeps the user's instructions", async (args, expected) => {
  const { start } = await setUpAgent("codex", {
    ".codex/config.toml": 'developer_instructions = "From the config."',
    ".codex/work.config.toml": 'developer_instructions = "From the profile."',
  });
  const values = (await start(...args)).valuesOf("-c");
  const given = values.filter((value) => value.startsWith("developer_instructions")).map((value) => parse(value));
  expect(given).toEqual([{ developer_instructions: expect.stringContaining(`${expected}\n\nYou run inside runcage`) }]);
  expect(values).toContain("include_permissions_instructions=false");
});

test("the hook tells each refusal once, as text, and is silent otherwise", async () => {
  const { sh, home } = await setUpAgent("claude");
  const refuse = (name) => `touch '${home}/notes/${name}'`;
  const { stdout } = await sh([HOOK, refuse('a"$(b)\\'), HOOK, HOOK, refuse("second"), HOOK].join("\n"));
  const [first, second, ...more] = stdout.trim().split("\n").map(contextOf);
  expect(first).toContain('notes/a"$(b)');
  expect(first).toContain(`--write ${home}/notes`);
  expect(second).toMatch(/^[^\n]*\n[^\n]*notes\/second[^\n]*\n$/);
  expect(more).toEqual([]);
});

test.each([[{}], [{ ".gemini/settings.json": '{"hooks":{"AfterTool":[{"hooks":[]}]}}' }]])(
  "with %j, Gemini CLI has the hook once, after the user's",
  async (files) => {
    const { sh } = await setUpAgent("gemini", files);
    await sh("true");
    const { stdout, warnings } = await sh("cat ~/.gemini/settings.json");
    const { AfterTool } = JSON.parse(stdout).hooks;
    expect(AfterTool).toHaveLength(Object.keys(files).length + 1);
    expect(AfterTool.at(-1).hooks[0].command).toContain("RUNCAGE_HOOK");
    expect(warnings.filter(({ code }) => code.startsWith("AGENT_"))).toEqual([]);
  },
);
