import { execa } from "execa";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { CODEX, IS_ISOLATED } from "../support/agent-clis.js";
import { CLI } from "../support/cage.js";
import { KEY } from "../support/codex.js";
import { makeHome, SECRET, writeFiles } from "../support/home.js";
import { sendJson, serveOnLoopback } from "../support/loopback.js";
import { startMakers } from "../support/makers.js";
import { say, shell, startModel } from "../support/model-server.js";
import { startTokenServer } from "../support/token-server.js";

const EXEC = ["--agent", "codex", "--", "codex", "exec"];
const ACCOUNT = {
  id: "account-1",
  workspace_backend_origin: "NO_CONSTRAINT",
  account_routing_override: "NO_CONSTRAINT",
};

async function setUpCli(options) {
  const model = await startModel(options);
  onTestFinished(model.close);
  const { env, ...places } = makeHome();
  const runcage = (args, { variables, input = "" } = {}) =>
    execa(process.execPath, [CLI, "run", "--scope", "off", ...args], {
      cwd: places.project,
      env: { ...env, PATH: `${dirname(CODEX)}:${env.PATH}`, ...variables },
      extendEnv: false,
      input,
    });
  return { ...places, model, runcage };
}

describe.runIf(IS_ISOLATED)("the real Codex through `runcage run`", () => {
  test("completes a shell call in tools with an open network and no preset", async () => {
    const { runcage, model, home } = await setUpCli();
    const provider = `model_providers.mock={ name = "mock", base_url = "${model.baseUrl}", wire_api = "responses" }`;
    const codex = [CODEX, "exec", "--skip-git-repo-check", "-s", "danger-full-access", "-m", "gpt-5.5"];
    const prompt = model.script(shell(`echo hi >out.txt; cat out.txt ${home}/.netrc 2>&1`), say("Done."));
    const args = [
      "--profile",
      "tools",
      "--net",
      "open",
      "--",
      ...codex,
      "-c",
      provider,
      "-c",
      "model_provider=mock",
      prompt,
    ];
    expect((await runcage(args)).stdout).toBe("Done.");
    expect(model.toolOutput()).toMatch(/Output:\nhi\n.*Permission denied/);
  });

  test("completes a shell call under its preset, with the key outside", async () => {
    const { runcage, model, project } = await setUpCli();
    const prompt = model.script(shell("echo hi >out.txt; cat .env; env"), say("Done."));
    const variables = { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: model.baseUrl };
    const args = ["--agent", "codex", "--", "codex", "exec", "-c", "model_verbosity=low", prompt];
    expect((await runcage(args, { variables })).stdout).toBe("Done.");
    expect(readFileSync(join(project, "out.txt"), "utf8")).toBe("hi\n");
    expect(model.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
    expect(model.toolOutput()).not.toMatch(new RegExp(`${KEY}|${SECRET}`));
  });

  test("uses the user's login in many runs at once, which show no token and leave its file alone", async () => {
    const tokens = await startTokenServer();
    onTestFinished(tokens.close);
    const { runcage, model, home } = await setUpCli({ accepts: tokens.accepts });
    const accounts = await serveOnLoopback((_, response) => sendJson(response, 200, { accounts: [ACCOUNT] }));
    onTestFinished(accounts.close);
    const makers = await startMakers((url) => (url.endsWith("/accounts/check") ? accounts : model));
    const stored = tokens.logIn(7 * 24 * 3600);
    writeFiles(home, { "elsewhere/auth.json": stored, "elsewhere/config.toml": 'model = "gpt-5.5"' });
    const variables = { ...makers.env, ...tokens.env, CODEX_HOME: `${home}/elsewhere` };
    const look = shell(`cat ~/.codex/auth.json ${home}/elsewhere/auth.json; env`);
    const start = () => runcage(["--no-undo", ...EXEC, model.script(look, say("Done."))], { variables });
    // The first start makes Codex's databases.
    const results = [await start(), ...(await Promise.all([start(), start(), start()]))];
    expect(results.map(({ stdout }) => stdout)).toEqual(Array(4).fill("Done."));
    expect(makers.urls).toContain("https://chatgpt.com/backend-api/codex/responses");
    expect(model.requests.findLast(({ body }) => body).headers["chatgpt-account-id"]).toBe("account-1");
    const bodies = model.requests.map(({ raw }) => raw).join();
    expect(bodies).toContain("chatgptAuthTokens");
    // With it, Codex would not start on a terminal.
    expect(bodies).not.toContain("account_id");
    for (const token of Object.values(tokens.current())) expect(bodies).not.toContain(token);
    expect([readFileSync(`${home}/elsewhere/auth.json`, "utf8"), tokens.requests]).toEqual([stored, []]);
  });

  test("goes to the provider of the user's config, with its key outside", async () => {
    const { runcage, model, home, project } = await setUpCli();
    const provider = `name = "Firm"\nbase_url = "${model.baseUrl}"\nenv_key = "FIRM_KEY"\nhttp_headers = { x-team = "web" }`;
    writeFiles(home, { ".codex/config.toml": `model_provider = "firm"\n[model_providers.firm]\n${provider}` });
    const prompt = model.script(shell("env >out.txt"), say("Done."));
    const variables = { FIRM_KEY: KEY, OPENAI_API_KEY: `other-${KEY}` };
    const args = [...EXEC, "--sandbox", "workspace-write", "-c", "model_verbosity=low", prompt];
    expect((await runcage(args, { variables })).stdout).toBe("Done.");
    expect(model.requests.at(-1).headers).toMatchObject({ authorization: `Bearer ${KEY}`, "x-team": "web" });
    expect(readFileSync(join(project, "out.txt"), "utf8")).not.toContain(KEY);
  });
});
