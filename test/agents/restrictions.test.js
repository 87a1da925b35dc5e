import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { explainUnder, planUnder } from "../../src/inspect/preview.js";
import { expectAccess, furnish, warningOf } from "../support/access.js";
import { cageIn } from "../support/cage.js";
import { makeHome, SYSTEM_PATH } from "../support/home.js";

const denying = (deny, filesystem = {}) => JSON.stringify({ permissions: { deny }, sandbox: { filesystem } });

function agentIn(agent, files, config = {}) {
  const place = furnish(makeHome(), { files: { [`~/bin/${agent}`]: '#!/bin/sh\necho "$@"\n', ...files } });
  return cageIn(place, { agent, undo: false, ...config }, { env: { PATH: `${place.home}/bin:${SYSTEM_PATH}` } });
}

function emptyFiles(names) {
  return Object.fromEntries(names.map((name) => [name, ""]));
}

test("what Claude Code's settings deny reading is closed, in each of its spellings", async () => {
  const closed = [
    ["config/prod.yml", "a/b/dump.sql", "a/payroll.csv", "data/x/y", "top.txt", "app/(auth)/a1.ts"],
    ["~/notes/diary", "~/notes/taxes/2020", "~/notes/elsewhere", "vault/deep/one"],
  ].flat();
  const writable = ["config/dev.yml", "a/config/prod.yml", "a/top.txt", "a/sample.sql", "vault/deep/open"];
  const made = await agentIn(
    "claude",
    {
      ...emptyFiles([...closed, ...writable]),
      "~/.claude/settings.json": `\uFEFF${denying(["Read(./config/prod.yml)", "Read(~/notes/diary)", "Edit(a/**)"], { denyRead: ["~/notes/taxes"] })}`,
      ".claude/settings.json": denying(["Read(**/*.sql)", "Read(!sample.sql)", "Read(payroll.csv)", "Read(/top.txt)"]),
      ".claude/settings.local.json": denying(["Read(data/**)", "Read(app/(auth)/a?.ts)", "Read(//**/elsewhere)"], {
        denyRead: ["./vault"],
        allowRead: ["vault/deep/open"],
      }),
    },
    { read: ["~/notes"] },
  );
  await expectAccess(made, { closed, writable, readOnly: ["~/notes/todo.txt"] });
  const [verdict] = await explainUnder(made.settings, ["a/b/dump.sql"]);
  expect(verdict).toMatchObject({ read: false, rule: "agent-setting" });
  const given = ["claude", "--disallowedTools", "Bash Read(./README)", "--settings", denying(["Read(./src)"])];
  const { holes } = await planUnder(made.settings, given);
  expect(holes.map(({ path }) => path)).toEqual(
    expect.arrayContaining([`${made.project}/README`, `${made.project}/src`]),
  );
});

test("a rule that denies the whole home leaves the project and the agent's program open", async () => {
  const files = { "~/.claude/settings.json": denying([], { denyRead: ["~/"] }) };
  const made = await agentIn("claude", files, { read: ["~/notes"] });
  const result = await expectAccess(made, {
    closed: ["~/notes/todo.txt"],
    writable: ["README"],
    readOnly: ["~/bin/claude"],
  });
  expect(warningOf(result, "AGENT_RULE_SKIPPED")).toContain(made.project);
});

test("settings that cannot be understood are named in a warning", async () => {
  const { sh } = await agentIn("claude", { ".claude/settings.json": "{" });
  expect(warningOf(await sh("true"), "AGENT_RULE_SKIPPED")).toContain(".claude/settings.json");
});

test("a Codex that is set to read-only changes nothing in the project, and still has its own directories", async () => {
  const made = await agentIn(
    "codex",
    {
      "~/.codex/config.toml": 'sandbox_mode = "read-only"\n',
      ".npmrc": "fund=false\n",
    },
    { undo: true },
  );
  made.git("add", ".npmrc");
  made.git("commit", "-qm", "settings");
  const result = await made.sh(`
    cat README .npmrc .env; touch $HOME/a $TMPDIR/a /tmp/runcage-test-$$ && echo own
    touch new; echo more >>README; echo more >>src/main.c; rm src/main.c; chmod +x README; chmod 777 .; mkdir d; git config user.name x`);
  expect([made.git("status", "--porcelain"), made.git("config", "user.name")]).toEqual(["", "Dev"]);
  expect(statSync(made.project).mode & 0o002).toBe(0);
  expect(result.stdout).toBe("hello\nfund=false\nown\n");
  expect(warningOf(result, "AGENT_READ_ONLY")).toContain("config.toml");
  expect(result.denials.find(({ target }) => target.endsWith("/new")).remedy.text).toContain("read-only");
});

test("Codex's mode is read from its flags, its profiles and its configs, in Codex's own order", async () => {
  const { settings, cage } = await agentIn("codex", {
    "~/.codex/config.toml": '[profiles.old]\nsandbox_mode = "read-only"\n',
    "~/.codex/review.config.toml": 'sandbox_mode = "read-only"\n',
  });
  const readOnly = ["-s read-only", "exec --sandbox=read-only", '-c sandbox_mode="read-only"', "-p old", "-p review"];
  const writing = ["exec", "-p review -s workspace-write", "-p review --yolo", "exec -- -s read-only"];
  for (const args of [...readOnly, ...writing]) {
    const { grants } = await planUnder(settings, ["codex", ...args.split(" ")]);
    const { access } = grants.find(({ rule }) => rule === "workspace");
    expect(access, args).toBe(readOnly.includes(args) ? "read" : "write");
  }
  // With the flag, Codex would start its own sandbox, and no command would run.
  expect((await cage.run(["codex", "exec", "-s", "read-only", "hello"])).stdout).toMatch(/ exec hello\n$/);
});
