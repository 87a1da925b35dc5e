import { expect, onTestFinished, test } from "vitest";
import { UsageReader } from "../../src/agents/turn/usage.ts";
import { startAnyModel } from "../support/any-model.js";
import { failureOf, KEY, setUpHome } from "../support/codex.js";
import { setUpFakeTalk } from "../support/conversations.js";
import { sendJson, serveOnLoopback } from "../support/loopback.js";

const CALL = 'curl -s -H "authorization: Bearer $MY_KEY" $MY_URL/x';
const ask = (order) =>
  `curl -s -o /dev/null -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL/v1/messages -d '${JSON.stringify({ messages: [{ role: "user", content: order }] })}'`;

async function setUpApi(limits) {
  const api = await serveOnLoopback((_, response) => sendJson(response, 200, "reached"));
  onTestFinished(api.close);
  const inject = [{ baseUrl: `${api.origin}/v1`, keyEnv: "MY_KEY", baseUrlEnv: "MY_URL" }];
  return { api, ...(await setUpHome({ inject, limits }, { env: { MY_KEY: KEY } })) };
}

async function setUpTalk(starting) {
  const model = await starting;
  onTestFinished(model.close);
  return setUpFakeTalk({}, { env: { ANTHROPIC_BASE_URL: model.origin } });
}

test("of many requests at once, exactly those within the limit get the key, and the run is ended", async () => {
  const { sh, api } = await setUpApi({ requests: 5 });
  const result = await sh(`for i in $(seq 20); do ${CALL} & done; wait; sleep 10`);
  expect(api.requests).toHaveLength(5);
  expect(result).toMatchObject({ outcome: "request-limit", signal: "SIGTERM", usage: { requests: 5 } });
});

test("a run may use up its requests, and one more is its outcome even if it then exits", async () => {
  const { sh } = await setUpApi({ requests: 2 });
  expect(await sh(`${CALL}; ${CALL}`)).toMatchObject({ ok: true, usage: { requests: 2 } });
  // The first request is still under way when the command exits, so nothing has stopped the run.
  const slow = `curl -s -T - -H "authorization: Bearer $MY_KEY" $MY_URL/x -v < <(sleep 20) 2>$TMPDIR/log &`;
  const result = await sh(`${slow} until grep -qs Continue $TMPDIR/log; do sleep 0.05; done; ${CALL}; ${CALL}`);
  expect(result).toMatchObject({ ok: false, outcome: "request-limit" });
});

test("a limit on requests is refused for a run without a key", async () => {
  const { cage } = await setUpHome({ limits: { requests: 3 } });
  const error = await failureOf(cage.run(["true"]));
  expect(error).toMatchObject({ code: "CONFIG_INVALID", message: expect.stringContaining("limits.requests") });
  expect((await cage.run(["true"], { limits: { requests: "none" } })).usage).not.toHaveProperty("requests");
});

test("a gateway's limit holds for its turns, and lets the commands between them run", async () => {
  const { cage } = await setUpHome({ profile: "tools", limits: { requests: 3 } });
  expect((await cage.run(["true"])).warnings).toContainEqual(expect.objectContaining({ code: "NO_EFFECT" }));
  expect((await failureOf(cage.run(["true"], { limits: { requests: 4 } }))).code).toBe("CONFIG_INVALID");
});

test("so does a gateway's config that names its agent, and only the agent itself needs the key", async () => {
  const { cage } = await setUpHome({ profile: "tools", agent: "gemini", limits: { requests: 3 } });
  expect((await cage.run(["true"])).ok).toBe(true);
  expect((await failureOf(cage.run(["gemini"]))).message).toContain("limits.requests");
});

test("so does a run in a checkout, in any profile", async () => {
  const { cage, project } = await setUpHome({ limits: { requests: 3 } });
  const checkout = await cage.checkout({ repo: project });
  expect((await cage.run(["true"], { checkout })).ok).toBe(true);
});

test("a turn that fails tells what its commands spent too, as events and in its error", async () => {
  const { say } = await setUpTalk(startAnyModel());
  const events = [];
  const script = Array(3).fill(ask("Say <<hi>>")).join("; ");
  const error = await failureOf(say(script, { limits: { requests: 2 }, onEvent: (event) => events.push(event) }));
  expect(error).toMatchObject({ reason: "limit", tokens: { input: 200, output: 40 } });
  expect(events.filter(({ type }) => type === "tokens").map(({ tokens }) => tokens.input)).toEqual([100, 200]);
});

test("a turn whose time runs out after a 429 is rate-limit, with the wait that the server named", async () => {
  const { say } = await setUpTalk(
    serveOnLoopback(({ raw }, response) =>
      response.writeHead(raw.includes("busy") ? 429 : 200, { "retry-after": "120" }).end(),
    ),
  );
  const limits = { timeout: "5s" };
  const waiting = await failureOf(say(`${ask("busy")}; sleep 60`, { limits }));
  expect(waiting).toMatchObject({ reason: "rate-limit", retryAfterMs: 120_000, report: { outcome: "timeout" } });
  const slow = await failureOf(say(`${ask("busy")}; ${ask("free")}; sleep 60`, { limits }));
  expect(slow.reason).toBe("timeout");
  expect(slow).not.toHaveProperty("retryAfterMs");
});

test.each([
  [
    "Responses",
    [{ response: { usage: { input_tokens: 9, input_tokens_details: { cached_tokens: 4 }, output_tokens: 3 } } }],
  ],
  [
    "Chat",
    [
      { usage: null },
      { usage: { prompt_tokens: 9, prompt_tokens_details: { cached_tokens: 4 }, completion_tokens: 3 } },
    ],
  ],
  [
    "Messages",
    [
      { message: { usage: { input_tokens: 5, cache_read_input_tokens: 4, output_tokens: 1 } } },
      { usage: { output_tokens: 3 } },
    ],
  ],
  [
    "Gemini",
    [1, 3].map((said) => ({
      usageMetadata: { promptTokenCount: 9, cachedContentTokenCount: 4, candidatesTokenCount: said },
    })),
  ],
])("the tokens in a stream of the %s API are read wherever it is cut", (_, events) => {
  const lines = ['data: {"usage', ...events.map((event) => `data: ${JSON.stringify(event)}`)];
  const stream = Buffer.from(lines.join("\r\n\r\n"));
  for (let cut = 0; cut < stream.length; cut++) {
    const reader = new UsageReader(true);
    reader.read(stream.subarray(0, cut));
    reader.read(stream.subarray(cut));
    reader.end();
    expect(reader.tokens).toEqual({ input: 9, cachedInput: 4, output: 3, reasoning: 0 });
  }
});
