import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import * as forClaude from "../../../src/sdks/claude-agent-sdk.js";
import * as forCodex from "../../../src/sdks/codex-sdk.js";
import { AGENT_CLIS, AGENTS_PATH, HAS_AGENTS } from "../../support/agent-clis.js";
import { failureOf, KEY } from "../../support/codex.js";
import { makeHome, SECRET, writeFiles } from "../../support/home.js";
import { startMakers } from "../../support/makers.js";
import { hang, say, shell, startModel } from "../../support/model-server.js";
import { ANSWER, startOtherModels } from "../../support/other-models.js";

const CONFIG = { scope: "off", dotenv: "closed" };
const LOOK = "{ cat README .env; env; } >seen.txt";
const load = (path) => import(join(AGENT_CLIS, "node_modules", path));

/** The model is behind its maker's own URL. */
async function setUp(model, variables = {}) {
  onTestFinished(model.close);
  const place = makeHome();
  const makers = await startMakers(() => model);
  const origin = { cwd: place.project, env: { ...place.env, ...makers.env, PATH: AGENTS_PATH, ...variables } };
  return { ...place, model, origin, urls: makers.urls };
}

function expectCaged(project) {
  const seen = readFileSync(join(project, "seen.txt"), "utf8");
  expect(seen).toMatch(/^hello\n[^]*PATH=/);
  expect(seen).not.toMatch(new RegExp(`${KEY}|${SECRET}`));
}

describe.runIf(HAS_AGENTS)("the Codex SDK", { timeout: 180_000 }, () => {
  async function setUpCodex(config = {}, options = {}) {
    const { Codex } = await load("@openai/codex-sdk/dist/index.js");
    const made = await setUp(await startModel());
    const caged = forCodex.cagedOptions({ ...CONFIG, ...config }, { apiKey: KEY, ...options }, made.origin);
    const start = (more) => new Codex(caged).startThread({ model: "gpt-5.5", skipGitRepoCheck: true, ...more });
    return { ...made, start };
  }

  test("runs a command caged with the key outside, and resumes with a schema", async () => {
    const { start, model, project, urls } = await setUpCodex({}, { baseUrl: "https://models.example/v1" });
    const thread = start({ workingDirectory: project, modelReasoningEffort: "low" });
    expect((await thread.run(model.script(shell(LOOK), say("One."), say("{}")))).finalResponse).toBe("One.");
    expectCaged(project);
    const outputSchema = { type: "object", properties: {}, additionalProperties: false };
    expect((await thread.run("Again.", { outputSchema })).finalResponse).toBe("{}");
    const { body, headers } = model.requests.at(-1);
    expect(body).toMatchObject({ reasoning: { effort: "low" }, text: { format: { schema: outputSchema } } });
    expect([urls.at(-1), headers.authorization]).toEqual(["https://models.example/v1/responses", `Bearer ${KEY}`]);
  });

  test("is told of a refused option, a closed image and a limit", async () => {
    const { start, model, project } = await setUpCodex({ limits: { timeout: "1s" } });
    const said = async (turn) => (await failureOf(turn)).message;
    expect(await said(start({ sandboxMode: "workspace-write" }).run("Hello."))).toContain(
      "sandboxMode workspace-write",
    );
    expect(await said(start().run([{ type: "local_image", path: join(project, ".env") }]))).toContain("cannot read");
    expect(model.requests).toEqual([]);
    expect(await said(start().run(model.script(hang())))).toContain("limits.timeout");
  });

  test("ends the turn's commands when it is aborted", async () => {
    const { start, model, project } = await setUpCodex();
    const controller = new AbortController();
    const prompt = model.script(shell("echo $$ >pid.new; mv pid.new pid; exec sleep 300"));
    const failure = failureOf(start().run(prompt, { signal: controller.signal }));
    await expect.poll(() => existsSync(join(project, "pid")), { timeout: 120_000 }).toBe(true);
    const pid = Number(readFileSync(join(project, "pid"), "utf8"));
    controller.abort();
    expect((await failure).name).toBe("AbortError");
    await expect.poll(() => existsSync(`/proc/${pid}`), { timeout: 30_000 }).toBe(false);
  });
});

describe.runIf(HAS_AGENTS)("the Claude Agent SDK", { timeout: 180_000 }, () => {
  async function setUpClaude(config = {}) {
    const { query } = await load("@anthropic-ai/claude-agent-sdk/sdk.mjs");
    const made = await setUp(await startOtherModels(), { ANTHROPIC_API_KEY: KEY });
    const reports = [];
    const own = { ...made.origin, onReport: (report) => reports.push(report) };
    async function ask(prompt, more) {
      const options = forClaude.cagedOptions({ ...CONFIG, ...config }, more, own);
      let result;
      for await (const message of query({ prompt, options })) if (message.type === "result") result = message;
      return result;
    }
    return { ...made, ask, reports };
  }

  test("runs a command caged with the key outside, asks canUseTool, and resumes", async () => {
    const { ask, model, project, reports, urls } = await setUpClaude();
    writeFiles(project, { "look.sh": `#!/bin/sh\n${LOOK}` });
    const asked = [];
    const canUseTool = async (tool, updatedInput) => asked.push(tool) && { behavior: "allow", updatedInput };
    const first = await ask(`Run <<${project}/look.sh>>`, { canUseTool, permissionMode: "default" });
    expect([first.result, asked]).toEqual([ANSWER, ["Bash"]]);
    expectCaged(project);
    await ask("Run <<true>>", { resume: first.session_id, allowedTools: ["Bash"] });
    const { raw, headers } = model.requests.at(-1);
    expect(raw).toContain("look.sh");
    expect([new URL(urls.at(-1)).host, headers["x-api-key"]]).toEqual(["api.anthropic.com", KEY]);
    expect(reports.map(({ exitCode }) => exitCode)).toEqual([0, 0]);
  });

  test("gives the model an appended prompt, and then the briefing", async () => {
    const { ask, model } = await setUpClaude();
    await ask("Run <<true>>", { systemPrompt: { type: "preset", preset: "claude_code", append: "- My own rule." } });
    expect(JSON.stringify(JSON.parse(model.requests.at(-1).raw).system)).toMatch(/- My own rule\..*RUNCAGE_DENIALS/);
  });

  test("is told of a closed directory and of a limit", async () => {
    const { ask, home } = await setUpClaude({ limits: { timeout: "1s" } });
    const closed = await failureOf(ask("Hello.", { additionalDirectories: [join(home, ".ssh")] }));
    expect(closed.message).toContain("cannot read");
    const late = await failureOf(ask("Run <<tail -f /dev/null>>", { allowedTools: ["Bash"] }));
    expect(late.message).toContain("limits.timeout");
  });
});
