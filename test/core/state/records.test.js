import { execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { expect, test } from "vitest";
import { takeDamageWarnings } from "../../../src/core/state/damaged.js";
import { collectGarbage, keptForDays } from "../../../src/core/state/gc.js";
import { DAMAGED, DIGESTS } from "../../../src/core/state/kinds.js";
import { Records } from "../../../src/core/state/records.js";
import { isNumber, json, objectWith } from "../../../src/core/state/schema.js";
import { backdate, scratch, writeFiles } from "../../support/home.js";

const COUNTS = {
  name: "count",
  path: "counts",
  key: /^[a-z]+$/,
  schema: json(objectWith({ count: isNumber })),
  ...keptForDays(7),
};

const DAMAGES = [
  ["garbage", (path) => writeFileSync(path, "{\0")],
  ["empty", (path) => writeFileSync(path, "")],
  ["of another shape", (path) => writeFileSync(path, '{"count":"one"}')],
  ["null", (path) => writeFileSync(path, "null")],
  ["a directory", (path) => writeFiles(path, { inside: "" })],
  ["a FIFO", (path) => execFileSync("mkfifo", [path])],
  ["a link to itself", (path) => symlinkSync(path, path)],
  ["unreadable", (path) => writeFileSync(path, '{"count":1}', { mode: 0 })],
];

function setUpRecords(more = {}) {
  const stateDir = scratch();
  const records = new Records(stateDir, { ...COUNTS, ...more });
  records.write("good", { count: 1 });
  return { stateDir, records };
}

test("a record is private, and the first to publish one wins", () => {
  const { records } = setUpRecords();
  expect([records.publish("new", { count: 2 }), records.publish("new", { count: 3 })]).toEqual([true, false]);
  expect(records.all()).toEqual([{ count: 1 }, { count: 2 }]);
  expect([records.path(), records.path("good")].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(readdirSync(records.path())).toEqual(["good", "new"]);
});

test.each(DAMAGES)("a record that is %s is set aside, and told of once", (_, damage) => {
  const { stateDir, records } = setUpRecords();
  damage(records.path("bad"));
  expect(records.all()).toEqual([{ count: 1 }]);
  expect(records.keys()).toEqual(["good"]);
  const aside = readdirSync(`${stateDir}/damaged`).find((name) => name.endsWith("-counts-bad"));
  expect(takeDamageWarnings(stateDir)).toEqual([{ code: "STATE_DAMAGED", message: expect.stringContaining(aside) }]);
  expect(takeDamageWarnings(stateDir)).toEqual([]);
});

test.each(DAMAGES)("where trust rests on a record that is %s, the cautious value takes its place", (_, damage) => {
  const { stateDir, records } = setUpRecords({ whenDamaged: { assume: { count: 0 } } });
  damage(records.path("bad"));
  expect(records.read("bad")).toEqual({ count: 0 });
  expect(records.examine("bad")).toEqual({ value: { count: 0 } });
  expect(takeDamageWarnings(stateDir)).toHaveLength(1);
});

test("a kind that refuses leaves a damaged record where it is", () => {
  const { records } = setUpRecords({ whenDamaged: "refuse" });
  writeFileSync(records.path("bad"), "{");
  expect(() => records.read("bad")).toThrow(`${records.path("bad")} is damaged: `);
  expect(readFileSync(records.path("bad"), "utf8")).toBe("{");
  expect(records.read("good")).toEqual({ count: 1 });
});

test.each([
  ["listed", (records) => expect(records.keys()).toEqual([])],
  ["read", (records) => expect(records.read("one")).toBeUndefined()],
  ["written", (records) => records.write("deep/one", { count: 1 })],
])("a file in the place of a kind's directory is set aside when that is %s", (_, use) => {
  const stateDir = scratch();
  writeFiles(stateDir, { counts: "no directory", damaged: "nor this" });
  use(new Records(stateDir, COUNTS));
  expect(takeDamageWarnings(stateDir)).toHaveLength(1);
});

test("a kind's directory may be a link to another disk, and stays one while that is away", () => {
  const stateDir = scratch();
  const elsewhere = `${scratch()}/disk`;
  symlinkSync(elsewhere, `${stateDir}/counts`);
  const records = new Records(stateDir, COUNTS);
  expect(() => records.write("one", { count: 1 })).toThrow();
  mkdirSync(elsewhere);
  records.write("one", { count: 1 });
  expect(readdirSync(elsewhere)).toEqual(["one"]);
});

test("gc removes what has outlived its kind's lifetime and old drafts, and goes on after a failure", async () => {
  const { stateDir, records } = setUpRecords();
  const digest = `digests/${"a".repeat(32)}`;
  const old = ["counts/old", "counts/.runcage-0123456789abcdef", digest, "damaged/0123456789ab-live-x"];
  const kept = ["counts/NOT-A-KEY", "closed/old"];
  writeFiles(stateDir, Object.fromEntries([...old, ...kept].map((name) => [name, ""])));
  for (const name of [...old, ...kept]) backdate(31, `${stateDir}/${name}`);
  chmodSync(`${stateDir}/closed`, 0);
  const kinds = [{ ...COUNTS, path: "closed" }, COUNTS, DIGESTS, DAMAGED];
  for (const dryRun of [true, false]) {
    const { removed, failed } = await collectGarbage(kinds, { stateDir, dryRun });
    expect(removed.map(({ path }) => path)).toEqual(old.map((name) => `${stateDir}/${name}`));
    expect(failed.map(({ path }) => path)).toEqual([`${stateDir}/closed`]);
    expect(old.filter((name) => existsSync(`${stateDir}/${name}`))).toEqual(dryRun ? old : []);
  }
  expect(readdirSync(records.path())).toEqual(["NOT-A-KEY", "good"]);
});
