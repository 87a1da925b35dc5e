import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/core/config/load.js";
import * as forClaude from "../../src/sdks/claude-agent-sdk.js";
import { readInvocation } from "../../src/sdks/codex-arguments.js";
import * as forCodex from "../../src/sdks/codex-sdk.js";
import { KEY } from "../support/codex.js";
import { makeHome, scratch, SECRET, writeFiles } from "../support/home.js";

const CONFIG = { scope: "off", dotenv: "closed" };

function setUp(agent = "claude", script = "") {
  const { project, env, home } = makeHome();
  const bin = scratch();
  writeFiles(bin, { [agent]: `#!/bin/bash\n${script}` });
  return { home, project, program: join(bin, agent), origin: { cwd: project, env } };
}

/** Starts the process as the SDK does. */
function spawnClaude({ program, origin }, options = {}) {
  const caged = forClaude.cagedOptions(CONFIG, options, { ...origin, onReport() {} });
  const env = caged.env ?? { ...process.env, LEAKED: SECRET };
  return caged.spawnClaudeCodeProcess({ command: program, args: [], env, signal: new AbortController().signal });
}

test.each([
  ["env", { env: {} }],
  ["spawnClaudeCodeProcess", { spawnClaudeCodeProcess() {} }],
  ["sandbox", { sandbox: { enabled: true } }],
  ["settings.sandbox", { settings: { sandbox: { enabled: true } } }],
  ["sessionStore", { sessionStore: {} }],
  ["uncagedServers", { mcpServers: { mine: { type: "sdk" } } }],
])("Claude's options are refused, naming %s", (name, options) => {
  expect(() => forClaude.cagedOptions(CONFIG, options, setUp().origin)).toThrow(name);
});

test.each(["systemPrompt", "settings", "mcpServers", "plugins"])(
  "Claude's %s counts as left out if it is null",
  (name) => {
    expect(forClaude.cagedOptions(CONFIG, { [name]: null }, setUp().origin)).not.toHaveProperty(name);
  },
);

test("a server in this process is allowed once it is named", () => {
  const options = { mcpServers: { mine: { type: "sdk" }, caged: { command: "server" } } };
  expect(forClaude.cagedOptions(CONFIG, options, { ...setUp().origin, uncagedServers: ["mine"] })).toMatchObject(
    options,
  );
});

test.each([{ profile: "tools" }, { agent: "gemini" }, { maxConcurrent: 2 }, { codex: {} }])(
  "the config %j is refused by both adapters",
  (config) => {
    for (const { cagedOptions } of [forClaude, forCodex]) {
      expect(() => cagedOptions(config, {}, setUp().origin)).toThrow(Object.keys(config)[0]);
    }
  },
);

test.each([
  ["--sandbox", "read-only"],
  ["--add-dir", "/srv"],
  ["--config", "sandbox_workspace_write.network_access=false"],
  ["--config", 'sandbox_mode="read-only"'],
  ["--config", 'approval_policy="on-request"'],
  ["--config", 'model_providers.mine.base_url="https://models.example"'],
  ["--of-a-later-sdk", "1"],
])("Codex's %s %s is refused", (...args) => {
  expect(() => readInvocation(["exec", ...args])).toThrow("cannot be used with a caged SDK");
});

test("Claude's process is caged, has its streams and its exit code, and none of this process's variables", async () => {
  const child = spawnClaude(setUp("claude", "cat - README .env; env; exit 3"), { stderr() {} });
  child.stdin.end("input\n");
  const [output, exit] = await Promise.all([text(child.stdout), once(child, "exit")]);
  expect([output, exit]).toEqual([expect.stringMatching(/^input\nhello\n/), [3, null]]);
  expect(output).not.toContain(SECRET);
});

test("killing Claude's process ends its run", async () => {
  const child = spawnClaude(setUp("claude", "echo up; exec sleep 300"));
  await once(child.stdout, "data");
  child.kill("SIGTERM");
  await Promise.all([once(child, "exit"), once(child.stdout, "end")]);
  expect(child.exitCode).not.toBe(0);
});

test("a plugin that the cage cannot read is an error", async () => {
  const made = setUp();
  const child = spawnClaude(made, { plugins: [{ type: "local", path: join(made.home, ".ssh") }] });
  await expect(once(child, "exit")).rejects.toThrow("cannot read");
});

test("Codex's launcher keeps the key and the config's file from the run", async () => {
  const { program, origin, project } = setUp("codex", "cat - README cage.json; env; exit 0");
  writeFiles(project, { "cage.json": JSON.stringify(CONFIG) });
  const config = await loadConfig(join(project, "cage.json"));
  const { codexPathOverride, env } = forCodex.cagedOptions(config, { codexPathOverride: program }, origin);
  const options = { env: { ...env, CODEX_API_KEY: KEY }, extendEnv: false, input: "prompt\n" };
  const { stdout } = await execa(codexPathOverride, ["exec", "--experimental-json"], options);
  expect(stdout).toMatch(/^prompt\nhello\n[^]*OPENAI_API_KEY=runcage-/);
  expect(stdout).not.toMatch(new RegExp(`${KEY}|"scope"`));
});

test("Codex's launcher ends a silent turn when the SDK's program dies", async () => {
  const { program, origin } = setUp("codex", "echo $$; exec sleep 15");
  const { codexPathOverride, env } = forCodex.cagedOptions(CONFIG, { codexPathOverride: program }, origin);
  const options = { env, extendEnv: false, reject: false, buffer: false, stdin: "ignore" };
  const host = execa("/bin/sh", ["-c", '"$0" exec --experimental-json & wait', codexPathOverride], options);
  const [pid] = await once(host.stdout, "data");
  const isRunning = () => existsSync(`/proc/${Number(pid)}`);
  await setTimeout(300);
  expect(isRunning()).toBe(true);
  host.kill("SIGKILL");
  await expect.poll(isRunning, { timeout: 10_000, message: "the turn goes on" }).toBe(false);
  await host;
});

test("Codex's launcher starts no turn for a program that died before it had loaded", async () => {
  const { program, origin, project } = setUp("codex", "touch ran");
  const { codexPathOverride, env } = forCodex.cagedOptions(CONFIG, { codexPathOverride: program }, origin);
  // As the SDK does, it gives the launcher a stdout of its own. The launcher's stderr shows when that has ended.
  const script = `const { spawn } = require("node:child_process");
    const child = spawn(process.argv[1], ["exec", "--experimental-json"], { stdio: ["ignore", "pipe", "inherit"] });
    if (process.argv[2] === "die") process.kill(process.pid, "SIGKILL");
    child.stdout.resume();`;
  const host = (fate) =>
    execa(process.execPath, ["-e", script, codexPathOverride, fate], { env, extendEnv: false, reject: false });
  await host("die");
  expect(existsSync(join(project, "ran")), "the turn ran").toBe(false);
  await host("live");
  expect(existsSync(join(project, "ran"))).toBe(true);
});
