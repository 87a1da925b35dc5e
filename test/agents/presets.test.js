import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { failureOf, KEY, setUpHome } from "../support/codex.js";
import { SECRET } from "../support/home.js";
import { sendJson, serveOnLoopback } from "../support/loopback.js";

const ECHO = '#!/bin/bash\nprintf "%s\\n" "$@"\n';

test("an unknown preset is refused with the known ones", async () => {
  const error = await failureOf(setUpHome({ agent: "../credentials" }));
  expect(error).toMatchObject({ code: "CONFIG_INVALID", message: expect.stringMatching(/claude/) });
});

test("a key reaches the API and never the cage, even when it is passed in", async () => {
  const api = await serveOnLoopback((_, response) => sendJson(response, 200, "reached"));
  onTestFinished(api.close);
  const env = { ANTHROPIC_API_KEY: `${KEY}\n`, ANTHROPIC_BASE_URL: api.origin };
  const { sh } = await setUpHome({ agent: "claude", env: { pass: Object.keys(env) } }, { env });
  const { stdout } = await sh('env; curl -s -H "x-api-key: $ANTHROPIC_API_KEY" "$ANTHROPIC_BASE_URL/v1/messages"');
  expect(stdout).toContain('"reached"');
  expect(stdout).not.toContain(KEY);
  expect(api.requests).toMatchObject([{ url: "/v1/messages", headers: { "x-api-key": KEY } }]);
});

test("a second key for the same API stays outside too", async () => {
  const env = {
    ANTHROPIC_AUTH_TOKEN: `first-${KEY}`,
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_BASE_URL: "http://127.0.0.1:9",
  };
  const { sh } = await setUpHome({ agent: "claude", env: { pass: ["ANTHROPIC_API_KEY"] } }, { env });
  const { stdout } = await sh("env");
  expect(stdout).toMatch(/ANTHROPIC_AUTH_TOKEN=./);
  expect(stdout).not.toContain(KEY);
});

test("a base URL without a key is passed in, and its host allowed", async () => {
  const api = await serveOnLoopback((_, response) => sendJson(response, 200, "reached"));
  onTestFinished(api.close);
  const { sh } = await setUpHome({ agent: "claude" }, { env: { ANTHROPIC_BASE_URL: api.origin } });
  expect((await sh('curl -s "$ANTHROPIC_BASE_URL"')).stdout).toBe('"reached"');
});

test("a login made inside is moved where no run can read it, and the real one stays closed", async () => {
  const { sh, home, settings } = await setUpHome(
    { agent: "claude" },
    { files: { ".claude/.credentials.json": SECRET, ".claude.json": SECRET } },
  );
  const stored = { claudeAiOauth: { accessToken: KEY }, mcpOAuth: { server: "stays" } };
  expect((await sh(`mkdir ~/.claude && echo '${JSON.stringify(stored)}' >~/.claude/.credentials.json`)).ok).toBe(true);
  const outside = `${home}/.claude/.credentials.json ${home}/.claude.json ${settings.stateDir}/logins/*`;
  const { stdout, warnings } = await sh(`cat ~/.claude/.credentials.json ${outside}`);
  expect(JSON.parse(stdout)).toEqual({ mcpOAuth: stored.mcpOAuth });
  const [kept] = /\/\S+\/logins\/\S+json/.exec(warnings.find(({ code }) => code === "LOGIN_MOVED").message);
  expect(JSON.parse(readFileSync(kept, "utf8"))).toEqual({ claudeAiOauth: stored.claudeAiOauth });
});

test.each([
  ["project", true],
  ["tools", true],
  ["text", false],
])("in %s, whether the agent's own sandbox is switched off is %s", async (profile, isOff) => {
  const { cage, home } = await setUpHome({ agent: "codex", profile }, { files: { "bin/codex": ECHO } });
  const { stdout } = await cage.run([join(home, "bin/codex"), "exec", "a prompt"]);
  expect(stdout).toMatch(/\nexec\na prompt\n$/);
  expect(stdout.includes("danger-full-access")).toBe(isOff);
});

test("another command gets the preset's variables, and a warning instead of its arguments", async () => {
  const { cage } = await setUpHome({
    agent: "claude",
    env: { set: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "own" } },
  });
  const script = '[[ $CLAUDE_CODE_TMPDIR == "$TMPDIR" ]] && echo "$# $CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"';
  const { stdout, warnings } = await cage.run(["bash", "-c", script]);
  expect(stdout).toBe("0 own\n");
  expect(warnings.map(({ code }) => code)).toContain("AGENT_ARGS_SKIPPED");
});
