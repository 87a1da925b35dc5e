import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { warned } from "../support/access.js";
import { setUpAgent } from "../support/agent-home.js";
import { failureOf, KEY, setUpHome } from "../support/codex.js";
import { setUpFakeTalk } from "../support/conversations.js";
import { SECRET } from "../support/home.js";
import { sendJson, serveOnLoopback } from "../support/loopback.js";
import { startTokenServer } from "../support/token-server.js";

const CLAUDE_LOGIN = ".claude/.credentials.json";
const CODEX_LOGIN = ".codex/auth.json";
const claudeLogin = (accessToken, expiresAt = 4e12) =>
  JSON.stringify({ claudeAiOauth: { accessToken, refreshToken: SECRET, expiresAt } });
const call = (path) => `curl -s -H "authorization: Bearer $CLAUDE_CODE_OAUTH_TOKEN" $ANTHROPIC_BASE_URL${path}`;

async function startApi(onRequest = () => {}) {
  const api = await serveOnLoopback((_, response) => {
    onRequest();
    sendJson(response, 200, "reached");
  });
  onTestFinished(api.close);
  return { ...api, keys: () => api.requests.map(({ headers }) => headers.authorization ?? headers["x-api-key"]) };
}

async function startTokens() {
  const tokens = await startTokenServer();
  onTestFinished(tokens.close);
  return tokens;
}

test("Claude Code's token is read anew for each request, until it expires, and never enters the cage", async () => {
  const later = [claudeLogin(`renewed-${KEY}`), claudeLogin(`renewed-${KEY}`, 1)];
  const api = await startApi(() => writeFileSync(`${home}/${CLAUDE_LOGIN}`, later.shift() ?? ""));
  const files = { [CLAUDE_LOGIN]: `\ufeff${claudeLogin(KEY)}\r\n` };
  const { sh, home } = await setUpHome({ agent: "claude" }, { files, env: { ANTHROPIC_BASE_URL: api.origin } });
  const { stdout } = await sh(`env; cat ${home}/${CLAUDE_LOGIN}; for i in 1 2 3; do ${call("/v1/messages")}; done`);
  expect(api.keys()).toEqual([`Bearer ${KEY}`, `Bearer renewed-${KEY}`]);
  expect(stdout).toMatch(/"reached""reached"runcage: .* has expired/);
  expect(stdout).not.toMatch(new RegExp(`${KEY}|${SECRET}`));
});

test("Claude Code's login serves the model, and no other part of its maker's server", async () => {
  const api = await startApi();
  const options = { files: { [CLAUDE_LOGIN]: claudeLogin(KEY) }, env: { ANTHROPIC_BASE_URL: api.origin } };
  const { sh } = await setUpHome({ agent: "claude" }, options);
  await sh(`${call("/api/account")}; ${call("/v1/messages")}`);
  expect(api.requests.map(({ url }) => url)).toEqual(["/v1/messages"]);
});

test("a conversation uses Claude Code's login too, also one to the Console", async () => {
  const api = await startApi();
  const files = { ".claude.json": JSON.stringify({ primaryApiKey: KEY }) };
  const { say } = await setUpFakeTalk({}, { files, env: { ANTHROPIC_API_KEY: "", ANTHROPIC_BASE_URL: api.origin } });
  await say('curl -s -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL/v1/messages');
  expect(api.keys()).toEqual([KEY]);
});

test("Codex's token is read anew when the Codex outside has renewed it, and runcage writes nothing there", async () => {
  const tokens = await startTokens();
  const [first, second] = [tokens.logIn(86_400), tokens.logIn(86_400)];
  const api = await startApi(() => writeFileSync(`${home}/${CODEX_LOGIN}`, second));
  const codex = `#!/bin/bash
    url=$(grep -o 'http://127[^"]*' <<<"$*" | head -n 1); key=$(grep -o 'runcage-[a-z0-9-]*' ~/.codex/auth.json)
    for i in 1 2; do curl -s -H "authorization: Bearer $key" $url/responses; done`;
  const options = { files: { [CODEX_LOGIN]: first, "bin/codex": codex }, env: { OPENAI_BASE_URL: api.origin } };
  const { cage, home } = await setUpHome({ agent: "codex" }, options);
  await cage.run([`${home}/bin/codex`]);
  expect(api.keys()).toEqual([first, second].map((text) => `Bearer ${JSON.parse(text).tokens.access_token}`));
  expect(readdirSync(`${home}/.codex`)).toEqual(["auth.json"]);
});

test("Codex's login does not follow OPENAI_BASE_URL to a stranger", async () => {
  const files = { [CODEX_LOGIN]: (await startTokens()).logIn(86_400) };
  const { start } = await setUpAgent("codex", files, {}, { OPENAI_BASE_URL: "https://models.example/v1" });
  const { valuesOf } = await start();
  expect(valuesOf("-c")).toContain('model_providers.runcage.base_url = "https://models.example/v1"');
});

test.each([
  ["claude", "missing", {}, /no login in .*claude auth login/],
  ["claude", "damaged", { [CLAUDE_LOGIN]: `{"claudeAiOauth": "${SECRET}` }, /is damaged.*claude auth login/],
  ["codex", "missing", {}, /is missing.*codex login/],
  ["codex", "damaged", { [CODEX_LOGIN]: `{"tokens": "${SECRET}` }, /is damaged.*codex login/],
])("a login of %s that is %s gets one line", async (agent, _, files, line) => {
  const { cage } = await setUpAgent(agent, files);
  const result = await cage.run([agent]);
  expect(result.warnings.filter(({ code }) => code === "NO_LOGIN")).toHaveLength(1);
  expect(warned(result, "NO_LOGIN")).toMatch(line);
  expect(JSON.stringify(result)).not.toContain(SECRET);
});

test.each(["claude", "codex"])(
  "%s does not start with a login that has expired, which stays as it is",
  async (agent) => {
    const tokens = await startTokens();
    const [path, text] = agent === "claude" ? [CLAUDE_LOGIN, claudeLogin(KEY, 1)] : [CODEX_LOGIN, tokens.logIn(-1)];
    const { cage, home } = await setUpAgent(agent, { [path]: text }, {}, tokens.env);
    const error = await failureOf(cage.run([agent]));
    expect(error).toMatchObject({ reason: "auth", started: false, message: expect.stringMatching(/expired.*outside/) });
    expect((await cage.run([agent, "--version"])).ok).toBe(true);
    expect([readFileSync(`${home}/${path}`, "utf8"), tokens.requests]).toEqual([text, []]);
  },
);

test.each([
  ["claude", "auth", "login"],
  ["codex", "login", "--with-api-key"],
])("`%s %s %s` is sent outside", async (agent, ...args) => {
  const { cage } = await setUpAgent(agent);
  expect((await failureOf(cage.run([agent, ...args]))).message).toContain("outside the cage");
  expect((await cage.run([agent, args[0], "status"])).ok).toBe(true);
});
