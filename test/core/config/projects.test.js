import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rewriteConfig, withListEntry } from "../../../src/core/config/rewrite.js";
import { examineConfig, resolveSettings } from "../../../src/core/config/settings.js";
import { check, loadConfig } from "../../../src/index.js";
import { cliHome } from "../../cli/support.js";
import { makeHome, writeFiles } from "../../support/home.js";

const GRANTS = { read: ["/opt/notes"], secrets: ["/opt/secret"] };

test("a project's entry applies in that workspace alone: lists append, objects merge, values replace", () => {
  const { project, home, env } = makeHome();
  const entry = { read: ["/opt/b"], limits: { timeout: "2m" }, network: { allow: ["site.test"] } };
  const base = { read: ["/opt/a"], limits: { timeout: "1m", openFiles: 99 }, network: "none" };
  const config = { ...base, projects: { [`~${project.slice(home.length)}/`]: entry } };
  writeFiles(home, { "other/file": "" });
  writeFiles(project, { "deep/file": "" });
  expect(resolveSettings(config, { cwd: join(project, "deep"), env })).toMatchObject({
    read: ["/opt/a", "/opt/b"],
    limits: { timeout: 120_000, openFiles: 99 },
    network: { mode: "allow" },
  });
  expect(resolveSettings(config, { cwd: join(home, "other"), env }).read).toEqual(["/opt/a"]);
  expect(resolveSettings({ ...config, profile: "tools" }, { cwd: project, env }).read).toEqual(["/opt/a"]);
});

test("a .git that a run left neither picks an entry nor drops one", () => {
  const { project, env } = makeHome();
  const cwd = join(project, "inner");
  mkdirSync(join(cwd, ".git"), { recursive: true });
  const config = { projects: { [project]: { debug: true }, [cwd]: GRANTS } };
  const settings = resolveSettings(config, { cwd, env });
  expect(settings, "the settings").toMatchObject({ debug: true, read: [], secrets: GRANTS.secrets });
  expect(settings.warnings).toMatchObject([{ code: "PROJECT_NOT_APPLIED" }]);
  expect(resolveSettings({ ...config, workspace: cwd }, { cwd, env })).toMatchObject({ debug: false, ...GRANTS });
});

test("a project's entry holds in its worktrees, and not where a .git file only claims to be one", () => {
  const { project, env } = makeHome();
  const [two, other] = [join(project, "../two"), join(project, "../other")];
  execFileSync("git", ["worktree", "add", "-q", two], { cwd: project, env });
  writeFiles(other, { ".git": readFileSync(join(two, ".git"), "utf8") });
  const config = {
    projects: { [two]: { limits: { openFiles: 99 } }, [project]: { ...GRANTS, limits: { openFiles: 88 } } },
  };
  expect(resolveSettings(config, { cwd: two, env })).toMatchObject({ ...GRANTS, limits: { openFiles: 99 } });
  expect(resolveSettings(config, { cwd: other, env }).read, "the grants").toEqual([]);
});

test("an entry that is named through a link only narrows", () => {
  const { project, env } = makeHome();
  symlinkSync(".", join(project, "link"));
  const settings = resolveSettings({ projects: { [join(project, "link")]: GRANTS } }, { cwd: project, env });
  expect(settings, "the settings").toMatchObject({ read: [], secrets: GRANTS.secrets });
  expect(settings.warnings[0].message).toContain(`real path, ${project}`);
});

test.each([
  [{ app: {} }, /names no directory/],
  [{ "~/projects/*": {} }, /not a pattern/],
  [{ "/opt/x": { stateDir: "/opt" } }, /stateDir is not a setting/],
  [{ "/opt/x": { read: [1] } }, /read\[0\] must be a string/],
  [{ "/opt/x": null }, /must be an object/],
])("projects: %j is refused", (projects, message) => {
  const { project, env } = makeHome();
  const { problems } = examineConfig({ projects }, { cwd: project, env });
  expect(problems).toMatchObject([{ message: expect.stringMatching(message) }]);
});

test("flags, and a program's changes to a loaded config, win over the entry", async () => {
  const { runcage, saveConfig, project, env } = cliHome();
  const file = saveConfig({ network: "none", projects: { [project]: { network: "open", debug: true } } });
  const modeWith = async (...flags) =>
    (await runcage("plan", "--json", "--config", file, ...flags)).json().network.mode;
  expect(await Promise.all([modeWith(), modeWith("--net", "none")])).toEqual(["open", "none"]);
  const changed = { ...(await loadConfig(file)), debug: false };
  expect(resolveSettings(changed, { cwd: project, env })).toMatchObject({ debug: false, network: { mode: "open" } });
});

test("check goes through each entry, and points at its line", async () => {
  const { saveConfig, project, home, env } = cliHome();
  writeFiles(home, { "other/file": "" });
  const file = saveConfig(`{ "read": ["/usr"], "projects": {
    "~/other": { "writeAllowlist": ["~/missing"] },
    "${project}": { "read": ["relative"] },
    "~/gone": {} } }`);
  const { problems, warnings } = await check(loadConfig(file), { cwd: project, env });
  expect(problems).toMatchObject([
    { message: expect.stringMatching(/^In ~\/other: .*does not exist/), position: { line: 2 } },
    { message: expect.stringContaining("relative path"), position: { line: 3 } },
  ]);
  expect(warnings).toContainEqual(expect.objectContaining({ key: ["projects", "~/gone"] }));
});

test("an edit keeps the byte order mark, the line ends, and each comment beside its setting", () => {
  const text = '\ufeff// top\r\n{\r\n\t"network": "none", // closed\r\n\t"debug": true // last\r\n}';
  const edited = withListEntry(text, ["projects", "~/app", "read"], "~/notes");
  expect(edited).toMatch(
    /^\ufeff\/\/ top\r\n\{\r\n\t"projects"[^]*"none", \/\/ closed\r\n\t"debug": true \/\/ last\r\n\}$/,
  );
  expect(edited).not.toMatch(/[^\r]\n/);
  expect(withListEntry(edited, ["projects", "~/app", "read"], "~/notes")).toBe(edited);
  const hosts = withListEntry('{"network": "none"}', ["network", "allow"], "a.test");
  expect(JSON.parse(withListEntry(hosts, ["network", "allow"], "b.test"))).toEqual({
    network: { allow: ["a.test", "b.test"] },
  });
});

test("an editor's save during an edit is not lost, nor the mode or a comment that is no UTF-8", async () => {
  const file = cliHome().saveConfig("{}");
  chmodSync(file, 0o640);
  const theirs = Buffer.from("// caf\xe9\n{}", "latin1");
  await rewriteConfig(file, async (text) => {
    if (text === "{}") writeFileSync(file, theirs);
    return `${text}\n// mine`;
  });
  expect(readFileSync(file, "latin1"), "the file").toBe("// caf\xe9\n{}\n// mine");
  expect(statSync(file).mode & 0o777).toBe(0o640);
});

test("saves at the same time all arrive, and one that the next start would refuse changes nothing", async () => {
  const { runcage, home } = cliHome();
  const hosts = ["a.test", "b.test", "c.test"];
  await Promise.all(hosts.map((host) => runcage("allow", "--save", "--allow-host", host)));
  const read = () => readFileSync(join(home, ".config/runcage/config.json"), "utf8");
  const saved = read();
  expect(Object.values(JSON.parse(saved).projects)[0].network.allow.sort()).toEqual(hosts);
  for (const option of [
    ["--write", "/etc"],
    ["--read", "~/.ssh"],
  ]) {
    expect((await runcage("allow", ...option)).stderr).toContain("Nothing was allowed");
  }
  expect(read()).toBe(saved);
  expect((await runcage("log")).stdout).toMatch(/saved +a.test for/);
});
