import { execFileSync } from "node:child_process";
import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../../src/core/config/load.ts";
import { isPrivateGroup, otherWriters } from "../../../src/core/config/file.ts";
import { writeFiles } from "../../support/home.js";
import { configHome } from "./support.js";

const CLEAN = '{\n  "profile": "tools",\n  "limits": { "timeout": "10m" }\n}\n';
const refusal = (message) => ({ code: "CONFIG_INVALID", message: expect.stringMatching(message) });

test.each([
  ["a byte order mark", `\ufeff${CLEAN}`],
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["comments", `// one\n/* two */${CLEAN}// three`],
  ["a Latin-1 comment", Buffer.from(`// caf\xe9\n${CLEAN}`, "latin1")],
  ["trailing commas", CLEAN.replace('"10m" }', '"10 min", },')],
])("a file with %s means the same as a clean one", async (_, content) => {
  const { save, resolve } = configHome();
  const clean = resolve(await loadConfig(save(CLEAN)));
  expect(clean.limits.timeout).toBe(600_000);
  expect(resolve(await loadConfig(save(content)))).toEqual(clean);
});

test.each([
  ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le"), /UTF-16/],
  ["UTF-16 without a mark", Buffer.from(CLEAN, "utf16le").swap16(), /UTF-16/],
  ["a Latin-1 path", Buffer.from('{"secrets": ["/caf\xe9"]}', "latin1"), /:1:14: .*not UTF-8/],
  ["nothing", " // to do\n", /empty/],
  ["a list", "[]", /must be an object/],
  ["a missing comma", '{\r\n"scope": "off"\r\n  "read": []}', /:3:3: .*comma/],
  ["curly quotes", "{\u201cscope\u201d: 1}", /straight double quotes/],
  ["a second object", "{} {}", /after the config's end/],
  ["absurd nesting", `{"read":${"[".repeat(500_000)}`, /nested/],
  ["over 1 MiB", `{}${" ".repeat(1 << 20)}`, /1 MiB/],
])("a file with %s is refused", async (_, content, message) => {
  await expect(loadConfig(configHome().save(content))).rejects.toMatchObject(refusal(message));
});

test("each problem in a file has its position, and what is ambiguous there is one", async () => {
  const { save, examine } = configHome();
  const file = save(
    '{\n "scope": "off",\n "scope": "auto",\n "read": ["/srv", "docs"],\n "limits": { "timeout": 30 }\n}',
  );
  const { problems } = examine(await loadConfig(file));
  expect(problems).toMatchObject([
    { ...refusal(/duplicate/), position: { file, line: 3, column: 2 } },
    { ...refusal(/relative/), position: { file, line: 4, column: 19 } },
    { ...refusal(/no unit/), position: { file, line: 5, column: 14 } },
  ]);
});

test("a file that is nothing but mistakes gets a bounded answer", async () => {
  const { save, examine } = configHome();
  const keys = Array.from({ length: 50_000 }, (_, at) => `"key${at}":1`);
  const { problems } = examine(await loadConfig(save(`{${keys.join()}}`)));
  expect(problems).toHaveLength(101);
  expect(problems[100].message).toMatch(/49900 more/);
});

test("a loaded config remembers its file through a spread, and a caller's own values are not held to it", async () => {
  const { save, resolve } = configHome();
  const file = save(CLEAN);
  expect(resolve({ ...(await loadConfig(file)), limits: { timeout: 30 } })).toMatchObject({
    configFile: file,
    limits: { timeout: 30 },
  });
});

test("a config file that is a symlink is refused, and its real path offered", async () => {
  const { home, save } = configHome();
  const file = save(CLEAN);
  symlinkSync(file, join(home, "link.json"));
  await expect(loadConfig(file)).resolves.toMatchObject({ profile: "tools" });
  await expect(loadConfig(join(home, "link.json"))).rejects.toMatchObject(refusal(new RegExp(`symlink.*${file}`)));
});

test("a config file that other users can write is refused", async () => {
  const file = configHome().save(CLEAN);
  await expect(loadConfig(file)).resolves.toMatchObject({ profile: "tools" });
  chmodSync(file, 0o646);
  await expect(loadConfig(file)).rejects.toMatchObject(refusal(/writable by other users.*chmod go-w/));
});

test("a config file of another user, or writable by a shared group, is refused", () => {
  const mine = { uid: process.geteuid(), gid: 54_321, mode: 0o644 };
  expect(otherWriters(mine, "/f")).toBeUndefined();
  expect(otherWriters({ ...mine, uid: 0 }, "/f")).toBeUndefined();
  expect(otherWriters({ ...mine, uid: 54_321 }, "/f")).toEqual(expect.stringMatching(/another user/));
  expect(otherWriters({ ...mine, mode: 0o664 }, "/f")).toEqual(expect.stringMatching(/through its group/));
});

test("a group is private if it is the owner's own and nobody else is in it", () => {
  const rows = (...lines) => lines.map((line) => line.split(":"));
  const users = rows("a:x:1000:1000", "b:x:1001:100", "c:x:1002:100", "d:x:1003:1003");
  const groups = rows("a:x:1000:a", "users:x:100:", "d:x:1003:b", "staff:x:50:");
  const isPrivate = (uid, gid) => isPrivateGroup({ uid, gid }, users, groups);
  expect([isPrivate(1000, 1000), isPrivate(7000, 7000)]).toEqual([true, true]);
  expect([isPrivate(1001, 100), isPrivate(1003, 1003), isPrivate(1000, 50), isPrivate(7000, 513)]).not.toContain(true);
});

test("a missing file, a directory and a FIFO are refused without waiting", async () => {
  const { home } = configHome();
  execFileSync("mkfifo", [join(home, "fifo")]);
  await expect(loadConfig(join(home, "none"))).rejects.toMatchObject(refusal(/does not exist/));
  await expect(loadConfig(home)).rejects.toMatchObject(refusal(/not a regular file/));
  await expect(loadConfig(join(home, "fifo"))).rejects.toMatchObject(refusal(/not a regular file/));
});

test("the default file is used if it exists, and is not passed over when it is out of reach", async () => {
  const { home, origin } = configHome();
  await expect(loadConfig(undefined, origin)).resolves.toEqual({});
  writeFiles(home, { ".config/runcage/config.json": CLEAN });
  await expect(loadConfig(undefined, origin)).resolves.toMatchObject({ profile: "tools" });
  chmodSync(join(home, ".config/runcage"), 0);
  await expect(loadConfig(undefined, origin)).rejects.toMatchObject(refusal(/EACCES/));
});

test("the default file is not taken from the workspace, even through a link", async () => {
  const { home, origin } = configHome();
  writeFiles(home, { "dotfiles/.git/": "", "dotfiles/config/runcage/config.json": CLEAN, "app/.git/": "" });
  symlinkSync("dotfiles/config", join(home, ".config"));
  const from = (directory) => loadConfig(undefined, { ...origin, cwd: join(home, directory) });
  await expect(from("app")).resolves.toMatchObject({ profile: "tools" });
  await expect(from("dotfiles")).rejects.toMatchObject(refusal(/lies in the workspace/));
});
