import { chmodSync, readdirSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check, loadConfig } from "../../src/index.ts";
import { cliHome } from "../cli/support.js";

test("check finds schema, policy and machine problems at once, each at its place, and changes nothing", async () => {
  const { runcage, saveConfig, root, home, env } = cliHome();
  const lines = [
    '{ "scoep": "off",',
    '"writeAllowlist": [',
    "5,",
    '"~/notes",',
    '"~/nothing"],',
    '"minLandlockAbi": 99 }',
  ];
  const file = saveConfig(lines.join("\n"));
  const before = readdirSync(root, { recursive: true });
  const result = await runcage("check", "--json", "--config", file);
  expect(result.status).toBe(1);
  expect(result.json().problems.map(({ code, position }) => `${position.line} ${code}`)).toEqual([
    "1 CONFIG_INVALID",
    "3 CONFIG_INVALID",
    "5 WRITE_ALLOWLIST_INVALID",
    "6 LANDLOCK_UNAVAILABLE",
  ]);
  expect(result.json().checkedWith).toMatchObject({ home, path: env.PATH, configFile: file });
  expect(readdirSync(root, { recursive: true })).toEqual(before);
});

test("--config-only leaves out the machine and the directory that it is run from", async () => {
  const { home, env } = cliHome();
  const config = { minLandlockAbi: 99, stateDir: "/proc/state" };
  const codes = async (configOnly) =>
    (await check(config, { cwd: home, env, configOnly })).problems.map(({ code }) => code);
  expect(await codes(false)).toEqual(["WORKSPACE_INVALID", "LANDLOCK_UNAVAILABLE", "STATE_UNAVAILABLE"]);
  expect(await codes(true)).toEqual([]);
});

test("--config-only needs no directory to exist, and still holds each to the rules", async () => {
  const { project, env } = cliHome();
  const faults = async (config, configOnly = true) => {
    const { problems, warnings } = await check(config, { cwd: project, env, configOnly });
    return [...problems, ...warnings].map(({ key }) => key.join());
  };
  const gateway = { profile: "tools", scope: "off", writeAllowlist: ["~/repos/app"], gatewayRepo: "~/gateway" };
  expect(await faults(gateway, false)).toEqual(["writeAllowlist,0", "gatewayRepo"]);
  expect(await faults(gateway)).toEqual([]);
  expect(await faults({ ...gateway, homeRoot: "/srv/made-up", read: ["/srv/made-up-data"] })).toEqual([]);
  expect(await faults({ allowSockets: ["/run/made-up/socket"] })).toEqual([]);
  expect(await faults({ workspace: "/srv/made-up/app", addDirs: ["/mnt/made-up/lib"] })).toEqual([]);
  expect(await faults({ projects: { "~/gone": { writeAllowlist: ["~/more"] } } })).toEqual([]);
  const writeAllowlist = ["~/repos/app", "~/gateway/jobs", "~/.hidden/jobs", "/srv/jobs"];
  const refused = ["writeAllowlist,1", "writeAllowlist,2", "writeAllowlist,3"];
  expect(await faults({ ...gateway, writeAllowlist })).toEqual(refused);
});

test.for([
  ["claude", "ANTHROPIC_API_KEY"],
  ["codex", "OPENAI_API_KEY"],
  ["gemini", "GEMINI_API_KEY"],
])("a missing %s, or its missing key, is a problem on this machine alone", async ([agent, variable]) => {
  const { root, home, project, env } = cliHome();
  rmSync(join(home, ".codex"), { recursive: true, force: true });
  const said = async (more, configOnly = false) => {
    const options = { cwd: project, env: { ...env, PATH: join(root, "bin"), ...more }, configOnly };
    return (await check({ profile: "tools", scope: "off", agent }, options)).problems.map(({ message }) => message);
  };
  expect(await said({})).toEqual([expect.stringContaining("not on PATH"), expect.stringContaining(variable)]);
  expect(await said({}, true)).toEqual([]);
  mkdirSync(join(root, "bin"));
  writeFileSync(join(root, "bin", agent), "#!/bin/sh\n", { mode: 0o755 });
  expect(await said({ [variable]: "made-up-key-0123456789" })).toEqual([]);
});

test("a file that cannot be parsed is a problem like any other", async () => {
  const { saveConfig, env } = cliHome();
  const file = saveConfig("{\n  oops\n}");
  expect(await check(loadConfig(file), { env })).toMatchObject({
    ok: false,
    problems: [{ position: { file, line: 2, column: 3 } }],
  });
});

test("a warning is shown with its place and does not fail the check", async () => {
  const { runcage, saveConfig } = cliHome();
  const file = saveConfig({ env: { pass: ["UNSET"] } });
  expect(await runcage("check", "--config", file)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`${file}:1:17: warning NO_EFFECT`),
  });
});

test("a state directory that others can write is found by the check, as by a run", async () => {
  const { runcage, home } = cliHome();
  const flags = ["--state-dir", join(home, "notes")];
  expect((await runcage("check", ...flags)).status).toBe(0);
  chmodSync(flags[1], 0o777);
  expect((await runcage("check", "--json", ...flags)).json().problems).toMatchObject([{ code: "STATE_UNAVAILABLE" }]);
  expect((await runcage("run", ...flags, "--", "true")).stderr).toContain("STATE_UNAVAILABLE");
});

test("a workspaceRoot that others can write is found, also when the state directory lies in it", async () => {
  const { home, project, env } = cliHome();
  const config = { workspaceRoot: "~/notes", stateDir: "~/notes/state" };
  const faulty = async () => (await check(config, { cwd: project, env })).problems.map(({ key }) => key.join());
  expect(await faulty()).toEqual([]);
  chmodSync(join(home, "notes"), 0o777);
  expect(await faulty()).toEqual(["workspaceRoot"]);
});

test("settings that could open nothing get a warning", async () => {
  const { project, env } = cliHome();
  const idle = async (config) =>
    (await check(config, { cwd: project, env, configOnly: true })).warnings.map(({ key }) => key.join());
  const notSecret = ["~/.ssh/id_ed25519", "~/projects/*/.env", "~/.aws/*", "~/.a*/x.key", "test/*.key"];
  expect(await idle({ notSecret, protectStartup: false })).toEqual(["notSecret,0", "notSecret,2"]);
  expect(await idle({ profile: "tools", protectStartup: false })).toEqual(["protectStartup"]);
});

test("a value from a flag is not blamed on the file", async () => {
  const { runcage, saveConfig } = cliHome();
  const file = saveConfig({ limits: { timeout: "1m" }, writeAllowlist: ["~/notes"] });
  const { problems } = (await runcage("check", "--json", "--config", file, "--timeout", "x", "--write", "/etc")).json();
  expect(problems.map(({ position }) => position)).toEqual([undefined, undefined]);
});

test.each(["project", "tools", "text"])(
  "the %s starter is valid, also with every example switched on",
  async (profile) => {
    const { runcage, home } = cliHome();
    const file = join(home, ".config/runcage/config.json");
    expect((await runcage("init", "--profile", profile)).status).toBe(0);
    expect((await runcage("check", "--config-only", "--json")).json()).toMatchObject({
      ok: true,
      checkedWith: { configFile: file },
    });
    const edited = readFileSync(file, "utf8")
      .replace(/\/\/ ("\w+":)/g, "$1")
      .replace("projects/library", "notes");
    writeFileSync(file, edited);
    expect((await runcage("check", "--config-only", "--json")).json().problems).toEqual([]);
    expect(await runcage("init")).toMatchObject({ status: 1, stderr: expect.stringContaining("already exists") });
    expect(readFileSync(file, "utf8")).toBe(edited);
  },
);
