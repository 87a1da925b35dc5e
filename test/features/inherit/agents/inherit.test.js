import { linkSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { Scrubber } from "../../../../src/features/inherit/agents/scrub.js";
import { warned } from "../../../support/access.js";
import { setUpAgent } from "../../../support/agent-home.js";
import { failureOf } from "../../../support/codex.js";
import { SECRET, writeFiles } from "../../../support/home.js";

const json = JSON.stringify;
const TOKEN = `ghp_${"a1".repeat(18)}`;
const LEFT_OUT = "AGENT_SETTINGS_LEFT_OUT";
const EVERYTHING = 'find ~ -type f -exec cat {} +; cat "${RUNCAGE_HOOK%/*}"/*';

test("rules, memory, commands, skills and servers come along, and credentials do not", async () => {
  const servers = {
    plain: { command: "npx", args: ["-y", "server"], env: { ANY: SECRET } },
    remote: { url: "https://mcp.example/v1", headers: { Any: SECRET } },
    keyed: { command: "npx", args: ["server", "--api-key", SECRET] },
  };
  const { sh, start, home } = await setUpAgent("claude", {
    ".claude/settings.json": json({
      permissions: { deny: ["Bash(rm *)", "Read(~/notes/**)"] },
      env: { ANY: SECRET },
      apiKeyHelper: `echo ${SECRET}`,
    }),
    ".claude/CLAUDE.md": `Be brief. Use ${TOKEN}.`,
    ".claude/commands/ship.md": "Ship it",
    ".claude/skills/pdf/run.sh": "#!/bin/sh\necho skill ran",
    ".claude/skills/pdf/.env": SECRET,
    ".claude/.credentials.json": SECRET,
    ".claude/history.jsonl": SECRET,
    ".claude.json": json({ primaryApiKey: SECRET, mcpServers: servers }),
  });
  const started = await start();
  expect(JSON.parse(started.valuesOf("--mcp-config")[0]).mcpServers).toEqual({
    plain: { command: "npx", args: ["-y", "server"] },
    remote: { url: "https://mcp.example/v1" },
  });
  const { deny } = JSON.parse(started.valuesOf("--settings")[0]).permissions;
  expect(deny).toEqual(["Bash(rm *)", "Read(~/notes/**)", `Read(/${home}/notes/**)`]);
  const told = warned(started, LEFT_OUT);
  for (const name of ["apiKeyHelper", "pdf/.env", "mcpServers.keyed", "plain.env", "CLAUDE.md"])
    expect(told).toContain(name);
  const { stdout } = await sh(`~/.claude/skills/pdf/run.sh; ${EVERYTHING}`);
  for (const text of ["skill ran", "Be brief.", "Ship it", "Bash(rm *)"]) expect(stdout).toContain(text);
  expect(stdout + json(started)).not.toMatch(new RegExp(`${SECRET}|${TOKEN}`));
});

test("what is left out is said once, and again only for something new", async () => {
  const { start, home } = await setUpAgent("claude", { ".claude/settings.json": json({ apiKeyHelper: "a" }) });
  expect(warned(await start(), LEFT_OUT)).toContain("apiKeyHelper");
  expect((await start()).warnings).toEqual([]);
  writeFiles(home, { ".claude/settings.json": json({ apiKeyHelper: "a", otelHeadersHelper: "b" }) });
  expect(warned(await start(), LEFT_OUT)).toMatch(/: otelHeadersHelper in [^;]*$/);
});

test.each([[{ inherit: [] }], [{ profile: "tools" }]])("with %j nothing is copied", async (config) => {
  const { sh } = await setUpAgent("claude", { ".claude/CLAUDE.md": "mine" }, config);
  expect((await sh("ls -A ~/.claude; echo listed")).stdout).toBe("listed\n");
});

test("a link is followed to a dotfiles checkout, but not to a closed place or a writable tree", async () => {
  const { sh, link, home } = await setUpAgent("claude", {
    "dotfiles/memory.md": "from dotfiles",
    ".claude/history.jsonl": SECRET,
    ".aws/config": SECRET,
    "projects/app/notes.md": SECRET,
    "dotfiles/id_rsa": SECRET,
  });
  link(".claude/CLAUDE.md", "dotfiles/memory.md");
  const targets = [
    ".claude/history.jsonl",
    ".aws/config",
    ".aws",
    "projects/app/notes.md",
    "dotfiles/id_rsa",
    ".claude",
    ".",
  ];
  targets.forEach((target, at) => link(`.claude/commands/${at}.md`, target));
  linkSync(join(home, ".netrc"), join(home, ".claude/commands/hard.md"));
  const result = await sh(EVERYTHING);
  expect(result.stdout).toContain("from dotfiles");
  expect(result.stdout).not.toContain(SECRET);
  expect(warned(result, LEFT_OUT).match(/commands\//g)).toHaveLength(targets.length + 1);
});

test("rules that cannot come along are told at every start", async () => {
  const { start, link } = await setUpAgent("claude", { "projects/app/settings.json": "{}" });
  link(".claude/settings.json", "projects/app/settings.json");
  await start();
  expect(warned(await start(), "AGENT_RULES_LEFT_OUT")).toMatch(/settings\.json.*runs can write/);
});

test("settings with comments, a byte order mark and CRLF mean the same as clean ones", async () => {
  const gemini = await setUpAgent("gemini", {
    ".gemini/settings.json": '\uFEFF{\r\n// mine\r\n"tools": { "exclude": ["a"], "sandbox": "docker" },\r\n}',
  });
  expect(JSON.parse((await gemini.sh("cat ~/.gemini/settings.json")).stdout).tools).toEqual({ exclude: ["a"] });
  const toml = `\uFEFF# ${SECRET}\r\nmodel = "m"\r\n[mcp_servers.a]\r\ncommand = "a"\r\n[mcp_servers.a.env]\r\nA = "${SECRET}"`;
  const codex = await setUpAgent("codex", { ".codex/config.toml": toml });
  const { stdout } = await codex.sh("cat ~/.codex/config.toml");
  expect(parse(stdout)).toEqual({ model: "m", mcp_servers: { a: { command: "a" } } });
});

test.each([
  ["claude", ".claude/settings.json", `{\n"permissions": ${SECRET}`],
  ["codex", ".codex/config.toml", `model = "m"\nkey = ${SECRET}`],
])("%s does not start without settings that cannot be parsed", async (agent, path, text) => {
  const { start } = await setUpAgent(agent, { [path]: text });
  const error = await failureOf(start());
  expect(error).toMatchObject({ code: "CONFIG_INVALID", started: false });
  expect(error.message).toMatch(new RegExp(`${path}.*line 2.*inherit`));
  expect(error.message).not.toContain(SECRET);
});

test("the user's --settings is merged, as JSON or as a file", async () => {
  const given = {
    permissions: { deny: ["Given"] },
    sandbox: { enabled: true },
    hooks: { PostToolUse: [{ hooks: [] }] },
  };
  const { start, home } = await setUpAgent("claude", {
    ".claude/settings.json": json({ permissions: { deny: ["Inherited"] } }),
    ".claude/work.json": json({ ...given, env: { ANY: SECRET } }),
    "projects/app/ci.json": json(given),
  });
  for (const args of [
    ["--settings", json(given)],
    ["--settings=ci.json"],
    ["--settings", `${home}/.claude/work.json`],
  ]) {
    const all = (await start(...args, "-p")).valuesOf("--settings");
    expect(all.map((text) => JSON.parse(text))).toEqual([
      {
        permissions: { deny: ["Inherited", "Given"] },
        sandbox: { enabled: false },
        hooks: { PostToolUse: [{ hooks: [] }, expect.anything()], PostToolUseFailure: [expect.anything()] },
      },
    ]);
  }
});

test("a file that an option names is not read through a link that a run made", async () => {
  const { start, sh, home } = await setUpAgent("claude");
  await sh(`ln -s ${home}/notes/todo.txt prompt.md`);
  const error = await failureOf(start("--append-system-prompt-file", "prompt.md"));
  expect(error.message).toMatch(/prompt\.md.*runs can write/);
});

const scrub = (server) =>
  new Scrubber({}, { from: "/a", to: "/b" }).settings({ servers: { server } }).kept.servers.server;

test.each([
  { url: "https://mcp.example/sse?k=abc" },
  { httpUrl: "https://someone@mcp.example/" },
  { url: "https://mcp.example/s/0123456789abcdef0123456789/mcp" },
  { command: "psql", args: ["postgres://app:pass@db/app"] },
  { command: "docker", args: ["run", "-e", "FORGE_TOKEN=abc"] },
  { command: "remote", args: ["--header", "Authorization: Bearer abc"] },
  { command: "serve --access-token=abc" },
])("the server %j is left out", (server) => expect(scrub(server)).toBeUndefined());

test.each([
  { url: "https://mcp.example/mcp", bearer_token_env_var: "MCP_TOKEN" },
  { command: "docker", args: ["run", "-e", "FORGE_TOKEN", "forge/server"] },
  { command: "remote", args: ["--header", "Authorization: Bearer ${TOKEN}", "--max-tokens", "5"] },
  { command: "/nix/store/0123456789abcdef0123456789-server/bin/server" },
  { deny: ["Bash(login --password x)"] },
])("the entry %j is kept", (server) => expect(scrub(server)).toEqual(server));
