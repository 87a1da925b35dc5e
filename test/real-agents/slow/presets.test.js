import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { AGENTS_PATH, HAS_AGENTS } from "../../support/agent-clis.js";
import { KEY, setUpHome } from "../../support/codex.js";
import { SECRET, writeFiles } from "../../support/home.js";
import { ANSWER, startOtherModels } from "../../support/other-models.js";

const claude = ["claude", "-p", "--allowedTools=Bash"];
const CASES = [
  { argv: claude, keyEnv: "ANTHROPIC_API_KEY", urlEnv: "ANTHROPIC_BASE_URL" },
  { argv: claude, keyEnv: "ANTHROPIC_AUTH_TOKEN", urlEnv: "ANTHROPIC_BASE_URL" },
  { argv: claude, keyEnv: "CLAUDE_CODE_OAUTH_TOKEN", urlEnv: "ANTHROPIC_BASE_URL" },
  {
    argv: ["gemini", "--skip-trust", "--yolo", "-m", "gemini-2.5-flash", "-p"],
    keyEnv: "GEMINI_API_KEY",
    urlEnv: "GOOGLE_GEMINI_BASE_URL",
  },
  {
    argv: ["opencode", "run", "--auto", "-m", "anthropic/claude-sonnet-4-5"],
    keyEnv: "ANTHROPIC_API_KEY",
    urlEnv: "ANTHROPIC_BASE_URL",
    path: "/v1",
  },
].map((entry) => ({ agent: entry.argv[0], path: "", ...entry }));

// With these, an agent that its preset did not correct would start a sandbox of its own, and fail.
const SANDBOXED_PROJECT = {
  "projects/app/.claude/settings.json": JSON.stringify({ sandbox: { enabled: true, failIfUnavailable: true } }),
  "projects/app/.gemini/settings.json": JSON.stringify({ tools: { sandbox: "docker" } }),
};

describe.runIf(HAS_AGENTS).each(["project", "tools"])("in %s", (profile) => {
  test("claude finishes a shell call with the user's login outside", { timeout: 120_000 }, async () => {
    const model = await startOtherModels();
    onTestFinished(model.close);
    const claudeAiOauth = { accessToken: KEY, refreshToken: SECRET, expiresAt: 4e12, subscriptionType: "max" };
    const files = { "elsewhere/.credentials.json": JSON.stringify({ claudeAiOauth }) };
    const env = { PATH: AGENTS_PATH, ANTHROPIC_BASE_URL: model.origin, CLAUDE_CONFIG_DIR: "../../elsewhere" };
    const { cage, home } = await setUpHome({ profile, agent: "claude" }, { env, files });
    const look = `env; cat ~/.claude/.credentials.json ${home}/elsewhere/.credentials.json`;
    expect((await cage.run([...claude, `Run <<${look}>>`])).stdout).toContain(ANSWER);
    const { headers, raw } = model.requests.at(-1);
    expect(headers).toMatchObject({
      authorization: `Bearer ${KEY}`,
      "anthropic-beta": expect.stringContaining("oauth"),
    });
    expect(raw).toContain("PATH=");
    expect(raw).not.toMatch(new RegExp(`${KEY}|${SECRET}`));
  });

  test.each(CASES)("$agent finishes a shell call, with $keyEnv outside", { timeout: 120_000 }, async (entry) => {
    const model = await startOtherModels();
    onTestFinished(model.close);
    const env = { PATH: AGENTS_PATH, [entry.keyEnv]: KEY, [entry.urlEnv]: model.origin + entry.path };
    const config = { profile, agent: entry.agent, ...(profile === "tools" && { writeAllowlist: ["~/projects/app"] }) };
    const { cage, project } = await setUpHome(config, { env, files: SANDBOXED_PROJECT });
    writeFiles(project, { "look.sh": `#!/bin/sh\ncd ${project}; { cat README .env; env; } >seen.txt` });
    const result = await cage.run([...entry.argv, `Run <<${project}/look.sh>>`]);
    expect(result.stdout + result.stderr).toContain(ANSWER);
    expect(result.ok).toBe(true);
    const seen = readFileSync(join(project, "seen.txt"), "utf8");
    expect(seen).toMatch(/^hello\n[^]*PATH=/);
    expect(seen).not.toMatch(new RegExp(`${KEY}|${SECRET}`));
    expect(Object.values(model.requests.at(-1).headers).join()).toContain(KEY);
  });
});
