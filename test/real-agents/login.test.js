import { execa } from "execa";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { IS_ISOLATED } from "../support/agent-clis.js";
import { CLI } from "../support/cage.js";
import { KEY } from "../support/codex.js";
import { say, shell } from "../support/model-server.js";
import { setUpCodex } from "../support/real-codex.js";
import { startTokenServer } from "../support/token-server.js";

async function setUpLogin(lifetime, profile = "tools") {
  const server = await startTokenServer();
  onTestFinished(server.close);
  const made = await setUpCodex(
    { profile, codex: { authFile: "~/.codex/auth.json", authWritable: true } },
    { env: server.env, files: { ".codex/auth.json": server.logIn(lifetime) }, accepts: server.accepts },
  );
  return { ...made, server, stored: () => JSON.parse(readFileSync(join(made.home, ".codex/auth.json"), "utf8")) };
}

describe.runIf(IS_ISOLATED)("the real Codex with a login", () => {
  test("eight processes at once refresh it once, leave it valid, and show no token to their tools", async () => {
    const { config, model, server, stored, root, home, project, env } = await setUpLogin(-1);
    const file = join(root, "cage.json");
    writeFileSync(file, JSON.stringify(config), { mode: 0o600 });
    const look = shell(`cat "$CODEX_HOME/auth.json" ${home}/.codex/auth.json*; env`);
    const options = { cwd: project, env: { ...env, ...server.env }, extendEnv: false };
    const runs = Array.from({ length: 8 }, () =>
      execa(process.execPath, [CLI, "codex", "--config", file], {
        ...options,
        input: model.script(look, say("Done.")),
      }),
    );
    expect((await Promise.all(runs)).map(({ stdout }) => stdout)).toEqual(Array(8).fill("Done."));
    expect(server.requests).toHaveLength(1);
    expect(stored().tokens).toMatchObject(server.current());
    const bodies = model.requests.map(({ raw }) => raw).join();
    expect(bodies).toContain("chatgptAuthTokens");
    for (const token of Object.values(server.current())) expect(bodies).not.toContain(token);
  });

  test("a withdrawn access token is replaced, and the run starts anew", async () => {
    const { ask, model, server, stored } = await setUpLogin(7 * 24 * 3600, "text");
    server.withdrawAccessToken();
    expect((await ask([say("Hello.")])).answer).toBe("Hello.");
    expect(stored().tokens).toMatchObject(server.current());
    expect(model.requests.findLast(({ body }) => body).headers["chatgpt-account-id"]).toBe("account-1");
  });

  test("an API key in the file is injected like any other", async () => {
    const files = { "auth.json": JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: KEY }) };
    const { ask, model } = await setUpCodex({ codex: { authFile: "~/auth.json" } }, { files });
    await ask([shell('env; cat "$CODEX_HOME"/auth.json'), say("Done.")]);
    expect(model.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
    expect(model.toolOutput()).not.toContain(KEY);
  });
});
