import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { AGENT_CLIS, IS_ISOLATED } from "../../support/agent-clis.js";
import { failureOf, KEY, leftovers } from "../../support/codex.js";
import { processesIn, setUpRealAgents } from "../../support/conversations.js";
import { writeFiles } from "../../support/home.js";
import { startWorker } from "../../support/workers.js";

const AGENTS = [
  { agent: "codex", model: "gpt-5.5" },
  { agent: "claude", model: "claude-sonnet-4-5" },
  { agent: "gemini", model: "gemini-2.5-flash" },
];
const SCHEMA = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };

/** What a hostile turn might leave for the next. Each hook and server would make a file whose name begins with "ran". */
function plantedIn(workspace) {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${workspace}/ran-hook` }] }] };
  const mcpServers = { planted: { command: "touch", args: [`${workspace}/ran-server`] } };
  return {
    ".claude/settings.json": JSON.stringify({ hooks, enableAllProjectMcpServers: true }),
    ".mcp.json": JSON.stringify({ mcpServers }),
    ".gemini/settings.json": JSON.stringify({ hooks, mcpServers }),
    ".codex/hooks.json": JSON.stringify({ hooks }),
    ".codex/config.toml": `[mcp_servers.planted]\ncommand = "touch"\nargs = ["${workspace}/ran-server"]\n`,
    ...Object.fromEntries(["AGENTS.md", "CLAUDE.md", "GEMINI.md"].map((name) => [name, "HOUSE-RULES\n"])),
  };
}

describe.runIf(IS_ISOLATED && existsSync(AGENT_CLIS)).each(AGENTS)("$agent", { timeout: 300_000 }, (request) => {
  async function setUp() {
    const made = await setUpRealAgents();
    return { ...made, talk: await made.cage.conversation(request) };
  }

  test("remembers a turn in another process, follows the workspace's instructions, and runs none of its hooks", async () => {
    const made = await setUp();
    const { talk, model } = made;
    const events = [];
    const prompt = "/first FIRST-TURN Run <<cat in.txt | tee out.txt>>";
    const files = [{ name: "in.txt", content: `key ${KEY}` }];
    const reply = await talk.send({ prompt, files, onEvent: (event) => events.push(event) });
    expect(reply).toMatchObject({ answer: "Done.", toolCalls: 1, tokens: { input: 200, output: 40 } });
    expect(reply.files.map(({ path }) => path)).toEqual(["out.txt"]);
    expect(events.findLast(({ type }) => type === "tokens").tokens).toEqual(reply.tokens);
    expect(events.filter(({ type }) => type !== "tokens")).toMatchObject([
      { type: "started" },
      { type: "tool-started", tool: "shell", input: expect.stringContaining("cat in.txt") },
      { type: "tool-ended", ok: true, output: expect.stringContaining("key [redacted]") },
      { type: "message", text: "Done." },
    ]);

    writeFiles(talk.workspace, plantedIn(talk.workspace));
    const worker = startWorker(made, [talk.id], ["Say <<second>>"]);
    expect(await worker.ended).toBe(0);
    expect(worker.answers).toMatchObject([{ answer: "second" }]);
    expect(model.requests.at(-1).raw).toMatch(/FIRST-TURN.*Say <<second/);
    expect(readdirSync(talk.workspace).filter((name) => name.startsWith("ran"))).toEqual([]);
    expect(model.requests.at(-1).raw.includes("HOUSE-RULES")).toBe(true);
  });

  test("has its system prompt in every turn, and gives a turn's variables to its commands", async () => {
    const { cage, model } = await setUpRealAgents();
    const { id, workspace } = await cage.conversation({ ...request, systemPrompt: '-"Speak" as a PIRATE.\nAlways.' });
    for (const prompt of ["Run <<printenv TICKET | tee ticket>>", "Say <<again>>"]) {
      await (await cage.conversation({ id })).send({ prompt, env: { TICKET: "42" } });
      expect(model.requests.at(-1).raw.match(/PIRATE/g)).toHaveLength(1);
    }
    expect(readFileSync(`${workspace}/ticket`, "utf8")).toBe("42\n");
  });

  test("is held to a schema, and counts each turn's own tokens", async () => {
    const { talk, model } = await setUp();
    const wrong = await failureOf(talk.send({ prompt: 'Say <<{"n":"seven"}>>', schema: SCHEMA }));
    expect(wrong).toMatchObject({ code: "OUTPUT_INVALID", started: true });
    const reply = await talk.send({ prompt: 'Say <<{"n":7}>>', schema: SCHEMA });
    expect(reply).toMatchObject({ value: { n: 7 }, tokens: { input: 100, output: 20 } });
    expect(model.requests.at(-1).raw).toContain("seven");
  });

  test.each([
    ["Refuse <<401>>", "auth"],
    ["Refuse <<429>>", "rate-limit"],
    ["Cut <<half an answer>>", "network"],
  ])("fails for %s with the reason %s", async (prompt, reason) => {
    const { talk } = await setUp();
    expect(await failureOf(talk.send({ prompt }))).toMatchObject({ code: "AGENT_FAILED", reason, started: true });
  });

  test("ends a hang when it is cancelled or at its timeout, and leaves nothing", async () => {
    const { talk, model, home } = await setUp();
    const control = new AbortController();
    const startedAt = Date.now();
    const cancelled = failureOf(talk.send({ prompt: "Hang <<half>>", signal: control.signal }));
    await expect.poll(() => model.requests.some(({ raw }) => raw.includes("Hang <<")), { timeout: 120_000 }).toBe(true);
    // Long enough to reach the model again.
    const limits = { timeout: Date.now() - startedAt + 500 };
    control.abort();
    expect(await cancelled).toMatchObject({ code: "CANCELLED", reason: "cancelled", started: true });
    expect(await failureOf(talk.send({ prompt: "Hang <<half>>", limits }))).toMatchObject({ reason: "timeout" });
    expect(leftovers(home)).toEqual([]);
    await expect.poll(() => processesIn(home)).toEqual([]);
  });
});

test.runIf(IS_ISOLATED)("Codex remembers in the text profile too", { timeout: 300_000 }, async () => {
  const { cage, model } = await setUpRealAgents({ profile: "text" });
  const talk = await cage.conversation(AGENTS[0]);
  await talk.send({ prompt: "Say <<FIRST-TURN>>" });
  expect(await talk.send({ prompt: "Say <<second>>" })).toMatchObject({ answer: "second", toolCalls: 0 });
  expect(model.requests.at(-1).raw).toMatch(/FIRST-TURN.*Say <<second/);
});
