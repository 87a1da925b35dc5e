import { execa } from "execa";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { CODEX, IS_ISOLATED } from "../support/agent-clis.js";
import { CLI } from "../support/cage.js";
import { KEY } from "../support/codex.js";
import { makeHome, SECRET, writeFiles } from "../support/home.js";
import { say, shell, startModel } from "../support/model-server.js";

async function setUpCli() {
  const model = await startModel();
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

  test("keeps a login made inside to the next run, and does not see the user's own", async () => {
    const { runcage, home } = await setUpCli();
    const own = JSON.stringify({ OPENAI_API_KEY: "made-up-key-from-outside" });
    writeFiles(home, { ".codex/auth.json": own });
    const login = (word, input) => runcage(["--agent", "codex", "--", "codex", "login", word], { input });
    await expect(login("status")).rejects.toThrow("Not logged in");
    await login("--with-api-key", KEY);
    expect((await login("status")).stderr).toContain("API key configured");
    expect(readFileSync(join(home, ".codex/auth.json"), "utf8")).toBe(own);
  });
});
