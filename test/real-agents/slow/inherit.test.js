import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { AGENTS_PATH, HAS_AGENTS } from "../../support/agent-clis.js";
import { KEY, setUpHome } from "../../support/codex.js";
import { SECRET } from "../../support/home.js";
import { say, shell, startModel } from "../../support/model-server.js";
import { ANSWER, startOtherModels } from "../../support/other-models.js";

const SKILL = "---\nname: tidy\ndescription: The tidying skill.\n---\nTidy up.\n";
/** An MCP server with one tool. */
const SERVER = `import json, sys
for line in sys.stdin:
    call = json.loads(line)
    tool = {"name": "users_tool", "description": "A tool.", "inputSchema": {"type": "object"}}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
    if "id" in call:
        open("server-started", "w").close()
        result = hello if call["method"] == "initialize" else {"tools": [tool]}
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}), flush=True)
`;
const mcpServers = { mine: { command: "python3", args: ["server.py"], env: { ANY: SECRET } } };
const order = (_, command) => `Run <<${command}>>`;

const CASES = [
  {
    argv: ["claude", "-p", "--dangerously-skip-permissions"],
    env: ({ origin }) => ({ ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: origin }),
    files: {
      ".claude/CLAUDE.md": "The user's memory.",
      ".claude/skills/tidy/SKILL.md": SKILL,
      ".claude/settings.json": JSON.stringify({ permissions: { deny: ["Bash(touch forbidden*)"] } }),
      ".claude.json": JSON.stringify({ mcpServers }),
    },
  },
  {
    argv: ["codex", "exec", "-m", "gpt-5.5"],
    startModel,
    prompt: (model, command) => model.script(shell(command), say(ANSWER)),
    env: ({ baseUrl }) => ({ OPENAI_API_KEY: KEY, OPENAI_BASE_URL: baseUrl }),
    files: {
      ".codex/AGENTS.md": "The user's memory.",
      ".agents/skills/tidy/SKILL.md": SKILL,
      ".codex/rules/default.rules": 'prefix_rule(pattern = ["touch", "forbidden"], decision = "forbidden")\n',
      ".codex/config.toml": `[mcp_servers.mine]\ncommand = "python3"\nargs = ["server.py"]\nenv = { ANY = "${SECRET}" }\n`,
    },
  },
  {
    argv: ["gemini", "--skip-trust", "--yolo", "-m", "gemini-2.5-flash", "-p"],
    env: ({ origin }) => ({ GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: origin }),
    files: {
      ".gemini/GEMINI.md": "The user's memory.",
      ".gemini/skills/tidy/SKILL.md": SKILL,
      ".gemini/policies/mine.toml":
        '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch forbidden"\ndecision = "deny"\npriority = 500\n',
      ".gemini/settings.json": JSON.stringify({ mcpServers }),
    },
  },
].map((entry) => ({ agent: entry.argv[0], startModel: startOtherModels, prompt: order, ...entry }));

describe.runIf(HAS_AGENTS)("the real agent", { timeout: 240_000 }, () => {
  test.each(CASES)("$agent has the user's set-up, and is told of the cage and of a refusal", async (entry) => {
    const model = await entry.startModel();
    onTestFinished(model.close);
    const files = { ...entry.files, "projects/app/server.py": SERVER };
    const env = { PATH: AGENTS_PATH, ...entry.env(model) };
    const { cage, home, project } = await setUpHome({ agent: entry.agent }, { env, files });
    const run = (command) => cage.run([...entry.argv, entry.prompt(model, command)]);

    const first = await run(`touch allowed ${home}/notes/new`);
    expect(first.stdout + first.stderr).toContain(ANSWER);
    const sent = model.requests.map(({ raw }) => raw).join("\n");
    const told = ["The user's memory.", "tidy", "You run inside runcage", `--write ${home}/notes`];
    expect(told.filter((text) => !sent.includes(text))).toEqual([]);
    expect(sent).not.toMatch(/<permissions instructions>|No filesystem sandboxing/);
    expect(first.denials.filter(({ operation }) => operation === "connect")).toEqual([]);

    expect((await run("touch forbidden")).warnings.filter(({ code }) => code.startsWith("AGENT_"))).toEqual([]);
    const made = ["allowed", "server-started", "forbidden"].filter((name) => existsSync(join(project, name)));
    expect(made).toEqual(["allowed", "server-started"]);
  });

  test("opencode is told of the cage", async () => {
    const model = await startOtherModels();
    onTestFinished(model.close);
    const env = { PATH: AGENTS_PATH, ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: `${model.origin}/v1` };
    const { cage } = await setUpHome({ agent: "opencode" }, { env });
    await cage.run(["opencode", "run", "-m", "anthropic/claude-sonnet-4-5", "Hello"]);
    expect(model.requests.some(({ raw }) => raw.includes("You run inside runcage"))).toBe(true);
  });
});
