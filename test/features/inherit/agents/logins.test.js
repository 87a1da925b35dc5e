import { expect, test } from "vitest";
import { Scrubber } from "../../../../src/features/inherit/agents/scrub.js";
import { warned } from "../../../support/access.js";
import { setUpAgent } from "../../../support/agent-home.js";
import { SECRET } from "../../../support/home.js";

const scrub = (settings) => new Scrubber({}, { from: "/a", to: "/b" }).settings(settings).kept;
const placesFor = (command) => ({
  permissions: { allow: [`Bash(${command})`] },
  servers: { started: { command }, helped: { url: "https://mcp.example/", headersHelper: command } },
});

test.each([
  "curl -s -u me:hunter2 https://api.example/",
  "curl https://hooks.example/T0/a1b2c3d4e5f6g7h8i9j0k1l2",
  "mysql -h db -phunter2 app",
  "sshpass -p hunter2 ssh box",
  "remote --header 'Cookie: session=abc'",
  "DB_PASS=hunter2 npm test",
])("a rule or a server with the command %s is left out", (command) => {
  expect(scrub(placesFor(command))).toEqual({ permissions: { allow: [] }, servers: {} });
});

test.each([
  "docker run -u 1000:1000 server",
  "curl -u me:$PASS https://api.example/",
  "mysql -p:*",
  "mysql -P3306",
  "npm test:*",
])("a rule or a server with the command %s is kept", (command) =>
  expect(scrub(placesFor(command))).toEqual(placesFor(command)),
);

test("a subagent's or a skill's own MCP server does not bring its variables along", async () => {
  const { sh } = await setUpAgent("claude", {
    ".claude/agents/db.md": `---\r\nmcpServers:\r\n  - db:\r\n      env:\r\n        ANY: ${SECRET}\r\n---\r\nQuery`,
    ".claude/agents/plain.md": "---\nmcpServers:\n  - forge\n---\nenv: in prose",
    ".claude/skills/db/mcp.json": JSON.stringify({ mcpServers: { db: { headers: { Any: SECRET } } } }),
  });
  const result = await sh("find ~ -type f -exec cat {} +");
  expect(result.stdout).toContain("in prose");
  expect(result.stdout).not.toContain(SECRET);
  expect(warned(result, "AGENT_SETTINGS_LEFT_OUT")).toMatch(/db\.md.*mcp\.json/);
});

test("a hook or a rule that forbids, and is left out for its credential, is told at every start", async () => {
  const { start } = await setUpAgent("claude", {
    ".claude/settings.json": JSON.stringify({
      permissions: { deny: [`Bash(psql postgres://me:${SECRET}@db/*)`] },
      hooks: { PreToolUse: [{ hooks: [{ type: "command", command: `vet --token ${SECRET}` }] }] },
    }),
  });
  await start();
  expect(warned(await start(), "AGENT_RULES_LEFT_OUT")).toMatch(/permissions\.deny\.0.*hooks\.PreToolUse/);
});
