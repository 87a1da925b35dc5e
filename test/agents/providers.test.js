import { expect, onTestFinished, test } from "vitest";
import { warned } from "../support/access.js";
import { setUpAgent } from "../support/agent-home.js";
import { failureOf, KEY, setUpHome } from "../support/codex.js";
import { SECRET } from "../support/home.js";
import { sendJson, serveOnLoopback } from "../support/loopback.js";

const claudeSettings = (env) => ({ ".claude/settings.json": JSON.stringify({ env }) });
const firm = (lines) => ({ ".codex/config.toml": `model_provider = "firm"\n[model_providers.firm]\n${lines}` });
const SERVER = 'base_url = "https://models.example/v1"';

test("model names come along from variables and from Claude Code's settings, and a credential does not", async () => {
  const env = { ANTHROPIC_DEFAULT_OPUS_MODEL: "opus-9", ANTHROPIC_CUSTOM_HEADERS: `Authorization: Bearer ${SECRET}` };
  const files = claudeSettings({ ANTHROPIC_MODEL: "sonnet-9", CLAUDE_CODE_MAX_OUTPUT_TOKENS: 9000 });
  const { sh } = await setUpHome({ agent: "claude" }, { env, files });
  const result = await sh("echo $ANTHROPIC_DEFAULT_OPUS_MODEL $ANTHROPIC_MODEL $CLAUDE_CODE_MAX_OUTPUT_TOKENS; env");
  expect(result.stdout).toMatch(/^opus-9 sonnet-9 9000\n/);
  expect(result.stdout).not.toContain(SECRET);
  expect(warned(result, "NOT_INHERITED")).toContain("ANTHROPIC_CUSTOM_HEADERS");
});

test("a Bedrock key is added outside, and Anthropic's is not used", async () => {
  const api = await serveOnLoopback((_, response) => sendJson(response, 200, "reached"));
  onTestFinished(api.close);
  const files = claudeSettings({ CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_BEDROCK_BASE_URL: api.origin });
  const env = { AWS_BEARER_TOKEN_BEDROCK: KEY, ANTHROPIC_API_KEY: SECRET };
  const { sh } = await setUpHome({ agent: "claude" }, { env, files });
  const { stdout } = await sh(
    'env; curl -s -H "authorization: Bearer $AWS_BEARER_TOKEN_BEDROCK" $ANTHROPIC_BEDROCK_BASE_URL',
  );
  expect(api.requests).toMatchObject([{ headers: { authorization: `Bearer ${KEY}` } }]);
  expect(stdout).toContain("CLAUDE_CODE_USE_BEDROCK=1");
  expect(stdout).not.toMatch(new RegExp(`${KEY}|ANTHROPIC_API_KEY`));
});

test("a provider's run gets no part of the login to Anthropic", async () => {
  const files = { ".claude/.credentials.json": JSON.stringify({ claudeAiOauth: { accessToken: KEY } }) };
  const { sh } = await setUpHome({ agent: "claude" }, { files, env: { CLAUDE_CODE_USE_VERTEX: "1" } });
  const result = await sh("env");
  expect(result.stdout).not.toContain("CLAUDE_CODE_OAUTH_TOKEN");
  expect(warned(result, "PROVIDER_UNAVAILABLE")).toContain("Vertex");
});

test.each([
  ["claude", "Bedrock", {}, { CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_API_KEY: KEY }],
  ["claude", "Vertex", claudeSettings({ CLAUDE_CODE_USE_VERTEX: "true" }), { ANTHROPIC_API_KEY: KEY }],
  ["gemini", "Vertex", {}, { GOOGLE_GENAI_USE_VERTEXAI: "true", GEMINI_API_KEY: KEY }],
  ["codex", "AWS", { ".codex/config.toml": 'model_provider = "amazon-bedrock"' }, { OPENAI_API_KEY: KEY }],
  ["codex", "FIRM_KEY", firm(`${SERVER}\nenv_key = "FIRM_KEY"`), { OPENAI_API_KEY: KEY }],
  ["codex", "http_headers", firm(`${SERVER}\nhttp_headers = { api-key = "${SECRET}" }`), {}],
])("%s is refused for %s, and not sent elsewhere", async (agent, cause, files, env) => {
  const { cage } = await setUpAgent(agent, files, {}, env);
  const error = await failureOf(cage.run([agent]));
  expect(error).toMatchObject({ code: "CONFIG_INVALID", message: expect.stringContaining(cause) });
  expect(error.message).not.toContain(SECRET);
});

test("a config that passes the provider's switch in has taken its credentials in hand", async () => {
  const env = { CLAUDE_CODE_USE_BEDROCK: "1" };
  const { cage } = await setUpAgent("claude", {}, { env: { pass: Object.keys(env) } }, env);
  expect((await cage.run(["claude"])).ok).toBe(true);
});

test("Codex's arguments choose its provider over its config, and a token in that stays outside", async () => {
  const other = '[model_providers.other]\nbase_url = "http://127.0.0.1:9/other"';
  const { start } = await setUpAgent("codex", firm(`${SERVER}\n${other}\nexperimental_bearer_token = "${SECRET}"`));
  const { args } = await start("exec", "-c", "model_provider=other");
  expect(args.join()).toMatch(/base_url = "http:\/\/127.0.0.1:\d\d+\/other"/);
  expect(args.join()).not.toMatch(new RegExp(`${SECRET}|model_provider=other`));
});

test.each([[["exec", "--approve-for-me"]], [["-c", "default_permissions=mine"]], [["sandbox", "ls"]]])(
  "Codex's %j is refused, as it needs Codex's own sandbox",
  async (args) => {
    const { cage } = await setUpAgent("codex");
    expect((await failureOf(cage.run(["codex", ...args]))).code).toBe("FORBIDDEN_SANDBOX_FLAG");
  },
);
