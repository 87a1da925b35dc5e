import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { entryFromStats } from "../../../src/features/undo/snapshot/stat-entry.js";
import { readLog, verifyReport } from "../../../src/index.js";
import { cageIn } from "../../support/cage.js";
import { makeHome, SECRET } from "../../support/home.js";
import { undoable } from "./support.js";

const IGNORED = "mkdir node_modules; echo node_modules >> .gitignore";

test("the plan's secrets are never stored, also not once a later config names them", async () => {
  const place = makeHome();
  const { run, undo, stored } = await undoable(
    "echo PRIVATE > diary",
    { secrets: [join(place.project, "diary")] },
    place,
  );
  const { id } = await run("echo x >> README");
  const later = await undoable(
    "echo LATER > later",
    { secrets: ["diary", "later"].map((name) => join(place.project, name)) },
    place,
  );
  await later.run("true");
  await undo({ id });
  expect([SECRET, "PRIVATE", "LATER", "hello"].map(stored)).toEqual([false, false, false, true]);
});

test.each([
  ["has a secret's name", `echo ${SECRET} > src/.env.local`, "src/.env.local"],
  ["lies in a secret's directory", `mkdir src/.aws; echo ${SECRET} > src/.aws/c`, "src/.aws/c"],
  ["is data in a new directory of secrets", `mkdir src/secrets; echo ${SECRET} > src/secrets/db`, "src/secrets/db"],
  ["holds a registry's token", `echo _authToken=${SECRET} > src/.npmrc`, "src/.npmrc"],
  ["is another name of a new secret", `echo ${SECRET} > z.key; ln z.key src/a`, "src/a"],
  ["is another name of a secret outside", "ln ~/.ssh/id_ed25519 src/a", "src/a"],
  ["is a secret under a new name", "mv .env src/a", "src/a"],
  [
    "is git's config with a token",
    `git init -q in; git -C in remote add o https://u:${SECRET}@h.invalid`,
    "in/.git/config",
  ],
])("a file that appears during the run and %s is neither stored nor deleted", async (_, script, path) => {
  const { meanwhile, undo, stored, outside } = await undoable();
  await meanwhile(script, "echo control > control");
  await undo({ all: true });
  expect([stored(SECRET), stored("control")]).toEqual([false, true]);
  expect(outside(`cat ${path}; test ! -e control`)).toContain(SECRET);
});

test("protected files that the user edits during the run are not its changes", async () => {
  const { meanwhile, undo, outside } = await undoable("echo old > .envrc");
  const { changes } = await meanwhile(
    "echo new > .envrc; git config user.name Other; echo NEW=1 >> .env",
    "echo x >> README",
  );
  expect(changes).toMatchObject({ added: 0, modified: 1, gitFiles: 0, unsaved: 0 });
  await undo();
  expect(outside("cat .envrc README; git config user.name")).toBe("new\nhello\nOther\n");
});

test("the report's changes are signed, and the audit log has no path and no ref", async () => {
  const { run, stateDir } = await undoable(IGNORED);
  const result = await run("echo x > telling-name; git branch telling-branch");
  expect(result.changes).toMatchObject({ added: 1, refs: [{ name: "refs/heads/telling-branch", before: null }] });
  expect((await verifyReport(result, { stateDir })).ok).toBe(true);
  expect((await verifyReport({ ...result, changes: { ...result.changes, added: 0 } }, { stateDir })).ok).toBe(false);
  const log = await readLog(stateDir);
  expect(log.at(-1).changes).toMatchObject({ added: 1, refs: 1, digest: result.changes.digest });
  expect(JSON.stringify(log)).not.toMatch(/telling|node_modules/);
});

test.each([
  ["one file", "truncate -s 2G big", /big is past a snapshot's limit of 1 GiB for one file/, "UNDO_INCOMPLETE"],
  ["all files", "truncate -s 1G 1 2 3 4 5", /past a snapshot's limit of 4 GiB/, "UNDO_UNAVAILABLE"],
])(
  "past the limit for %s, undo: true refuses to start and an agent's default warns",
  async (_, script, message, code) => {
    const place = makeHome();
    const { sh, outside } = await undoable(script, {}, place);
    await expect(sh("touch ran")).rejects.toMatchObject({
      code: "SNAPSHOT_TOO_LARGE",
      started: false,
      message: expect.stringMatching(message),
    });
    outside("test ! -e ran");
    const byDefault = await cageIn(place, { agent: "claude" }, { env: { ANTHROPIC_API_KEY: "made-up" } });
    const { ok, warnings } = await byDefault.sh("touch ran");
    expect([ok, warnings.map((warning) => warning.code)]).toEqual([true, expect.arrayContaining([code])]);
  },
);

test("undo is refused where a run can write nothing of the user's, and covers an allowlist", async () => {
  const place = makeHome();
  await expect(cageIn(place, { profile: "text", undo: true })).rejects.toThrow(/undo/);
  await expect(cageIn(place, { profile: "tools", undo: true })).rejects.toThrow(/undo/);
  const { run, undo, outside } = await undoable("", { profile: "tools", writeAllowlist: [place.project] }, place);
  await run(`rm ${place.project}/README`);
  await undo();
  expect(outside("cat README")).toBe("hello\n");
});

test("times from the snapshot's own clock tick prove nothing", () => {
  const stats = statSync(import.meta.filename, { bigint: true });
  const stampAt = (ms) => entryFromStats("name", stats, Number(stats.ctimeMs) + ms).stamp;
  expect([stampAt(5), stampAt(5000)]).toEqual(["", String(stats.ctimeNs)]);
});
