// Codex on the configs of the manual: no baseUrl, model, binary or token endpoint is named.
import { describe, expect, onTestFinished, test } from "vitest";
import { AGENTS_PATH, IS_ISOLATED } from "../support/agent-clis.js";
import { failureOf, KEY, setUpHome } from "../support/codex.js";
import { sendEvents, sendJson, serveOnLoopback } from "../support/loopback.js";
import { startMakers } from "../support/makers.js";
import { codeMode, say, startModel, status } from "../support/model-server.js";
import { startTokenServer } from "../support/token-server.js";

const LOGIN = { authFile: "~/.codex/auth.json", authWritable: true };
const CHECK = "https://chatgpt.com/backend-api/wham/accounts/check";
const REGION_HEADER = "x-openai-account-routing-override";
const ANYWHERE = "NO_CONSTRAINT";

const routed = (origin, region) => (response) => {
  const other = { id: "account-0", workspace_backend_origin: ANYWHERE, account_routing_override: ANYWHERE };
  const own = { id: "account-1", workspace_backend_origin: origin, account_routing_override: region };
  sendJson(response, 200, { accounts: [other, own], default_account_id: other.id });
};
const blockPage = (response) =>
  response.writeHead(403, { "content-type": "text/html" }).end(`<html>\n${"<p>Sign in again</p>\n".repeat(9)}</html>`);
const limited = (type, kind) => (response) => {
  if (kind) response.setHeader("x-codex-rate-limit-reached-type", kind);
  sendJson(response, 429, { error: { type } });
};
const filtered = (response) => {
  const incomplete = { id: "r", status: "incomplete", incomplete_details: { reason: "content_filter" } };
  sendEvents(response, [{ type: "response.incomplete", response: incomplete }]);
  response.end();
};

async function setUp({ profile = "tools", codex = LOGIN, check = routed(ANYWHERE, ANYWHERE) } = {}) {
  const tokens = await startTokenServer();
  const model = await startModel(codex.authFile ? { accepts: tokens.accepts } : {});
  const accounts = await serveOnLoopback((request, response) =>
    (tokens.accepts(request) ? check : status(401))(response),
  );
  for (const server of [tokens, model, accounts]) onTestFinished(server.close);
  const servers = { [CHECK]: accounts, "https://auth.openai.com/oauth/token": tokens };
  const { env, urls } = await startMakers((url) => servers[url] ?? model);
  const files = { ".codex/auth.json": tokens.logIn(7 * 24 * 3600) };
  const { cage } = await setUpHome(
    { profile, codex },
    { files, env: { ...env, PATH: AGENTS_PATH, OPENAI_API_KEY: KEY } },
  );
  const ask = (replies, more) => cage.codex({ prompt: model.script(...replies), ...more });
  const prompts = () => urls.filter((url) => url.endsWith("/responses"));
  return {
    cage,
    ask,
    tokens,
    model,
    urls,
    prompts,
    headers: () => model.requests.findLast(({ body }) => body?.input).headers,
  };
}

describe.runIf(IS_ISOLATED)("the real Codex with its defaults", { timeout: 120_000 }, () => {
  test("an API key reaches OpenAI's API", async () => {
    const { ask, prompts, headers } = await setUp({ codex: {} });
    expect((await ask([say("Hello.")])).answer).toBe("Hello.");
    expect([prompts(), headers().authorization]).toEqual([["https://api.openai.com/v1/responses"], `Bearer ${KEY}`]);
  });

  test("a login reaches ChatGPT, and the default model's tools run without the token", async () => {
    const { ask, model, tokens, prompts, headers } = await setUp();
    const look = codeMode('text((await tools.exec_command({ cmd: "cat $CODEX_HOME/auth.json; env" })).output)');
    expect((await ask([look, say("Hello.")])).answer).toBe("Hello.");
    expect(prompts()).toEqual(Array(2).fill("https://chatgpt.com/backend-api/codex/responses"));
    expect(headers()).not.toHaveProperty(REGION_HEADER);
    expect(model.toolOutput()).toContain("chatgptAuthTokens");
    expect(model.toolOutput()).not.toContain(tokens.current().access_token);
  });

  test("a login follows its workspace's routing, also after a refresh in mid-run", async () => {
    const { ask, tokens, prompts, headers } = await setUp({
      profile: "text",
      check: routed("https://us.chatgpt.com", "us"),
    });
    const withdraw = (response) => status(401)(response, tokens.withdrawAccessToken());
    expect((await ask([withdraw, say("Hello.")])).answer).toBe("Hello.");
    expect([...new Set(prompts())]).toEqual(["https://us.chatgpt.com/backend-api/codex/responses"]);
    expect([headers()[REGION_HEADER], tokens.requests.length]).toEqual(["us", 1]);
  });

  test.each([
    ["https://chatgpt.com.example", "us"],
    ["https://notchatgpt.com", "us"],
    ["http://us.chatgpt.com", "us"],
    ["https://us.chatgpt.com:8443", "us"],
    ["https://us.chatgpt.com", "moon"],
    [undefined, undefined],
  ])("routing to %s in %s is refused before anything is sent there", async (origin, region) => {
    const { ask, urls } = await setUp({ check: routed(origin, region) });
    expect(await failureOf(ask([say("Hello.")]))).toMatchObject({ reason: "refused", started: false });
    expect(urls).toEqual([CHECK]);
  });

  test("a 401 on the account check is auth, after one refresh", async () => {
    const { ask, tokens } = await setUp({ check: status(401) });
    expect(await failureOf(ask([say("Hello.")]))).toMatchObject({ reason: "auth", started: false });
    expect(tokens.requests).toHaveLength(1);
  });

  test("a token that the account check rejects is replaced, and the run goes ahead", async () => {
    const { ask, tokens } = await setUp();
    tokens.withdrawAccessToken();
    expect((await ask([say("Hello.")])).answer).toBe("Hello.");
  });

  test("a block page on the account check spends no refresh token", async () => {
    const { ask, tokens } = await setUp({ check: blockPage });
    expect([(await failureOf(ask([say("Hello.")]))).reason, tokens.requests]).toEqual(["network", []]);
  });

  test("an account check that hangs can be cancelled", async () => {
    const controller = new AbortController();
    const { ask } = await setUp({ check: () => controller.abort() });
    expect(await failureOf(ask([say("Hello.")], { signal: controller.signal }))).toMatchObject({ code: "CANCELLED" });
  });

  test.each([
    ["spent credits", "rate-limit", limited("usage_limit_reached", "workspace_owner_credits_depleted")],
    ["a spend cap", "rate-limit", limited("usage_limit_reached", "workspace_member_usage_limit_reached")],
    ["a plan without Codex", "auth", limited("usage_not_included")],
    ["a content filter", "other", filtered],
    ["a block page", "network", blockPage],
  ])("a turn that meets %s fails as %s, and spends no refresh token", async (_, reason, reply) => {
    const { ask, tokens } = await setUp();
    const error = await failureOf(ask([reply]));
    expect([error.reason, error.started, tokens.requests.length], error.message).toEqual([reason, true, 0]);
  });
});
