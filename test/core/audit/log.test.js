import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, rmSync, statSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CageError } from "../../../src/core/contract/errors.js";
import { canonicalJson, digestOf } from "../../../src/core/audit/canonical.js";
import { listRuns } from "../../../src/core/audit/live.js";
import { readLog, verifyLog } from "../../../src/core/audit/log-reader.js";
import { verifyReport } from "../../../src/core/audit/verify.js";
import { makeReport, append, setUpRecorder } from "./fixture.js";

const events = async (stateDir) => (await readLog(stateDir)).map((entry) => entry.event);

test("a run has an entry before it starts, and one after it that names its report", async () => {
  const { stateDir, workspace, logFile, begin } = setUpRecorder();
  const { id, finish } = await begin({ argv: ["true", "a", "b"] });
  expect(await readLog(stateDir)).toMatchObject([
    { version: 1, event: "start", id, argumentCount: 2, writable: [workspace], previous: null },
  ]);
  const report = await finish(makeReport(id), append);
  const [start, end] = await readLog(stateDir);
  const reportDigest = digestOf(canonicalJson({ ...report, signature: undefined }));
  expect(end).toMatchObject({ event: "end", id, outcome: "exited", previous: start.hash, reportDigest });
  expect(await verifyLog(stateDir)).toMatchObject({ ok: true, entries: 2, head: end.hash, tornTail: false });
  expect(statSync(logFile).mode & 0o777).toBe(0o600);
});

test("no argument, denied target, host, planted path or warning text reaches the log", async () => {
  const { stateDir, begin } = setUpRecorder();
  const stored = (...options) => execFileSync("grep", ["-rh", ...options, "", stateDir], { encoding: "utf8" });
  const { id, finish } = await begin({ argv: ["CONFIDED-name", "CONFIDED-prompt"] });
  expect(stored()).not.toContain("CONFIDED");
  const denial = { operation: "write", rule: "not-writable", count: 2 };
  const texts = {
    denials: ["/CONFIDED-a", "/CONFIDED-b"].map((target) => ({ ...denial, target })),
    connections: [{ target: "CONFIDED.example:443", count: 3 }],
    planted: ["CONFIDED/.envrc"],
    warnings: [{ code: "SOME_CODE", message: "CONFIDED" }],
  };
  await finish({ ...makeReport(id), ...texts }, append);
  // A review's notes hold some of it for a while, but never an argument.
  expect(stored("--exclude-dir=notes")).not.toContain("CONFIDED");
  expect(stored()).not.toMatch(/CONFIDED-(name|prompt)/);
  const summary = { denials: [{ ...denial, count: 4 }], connections: 3, planted: 1, warnings: ["SOME_CODE"] };
  expect(await readLog(stateDir, { last: 1 })).toMatchObject([summary]);
});

test.each([
  ["a changed entry", (all) => all.with(1, all[1].replace('"exitCode":0', '"exitCode":1')), 2],
  ["a changed last entry", (all) => all.with(5, all[5].replace('"exitCode":0', '"exitCode":1')), 6],
  ["a removed entry", (all) => all.toSpliced(2, 1), 3],
  ["a removed first entry", (all) => all.slice(1), 1],
  ["two swapped entries", (all) => all.toSpliced(2, 2, all[3], all[2]), 3],
  ["a repeated entry", (all) => all.toSpliced(2, 0, all[1]), 3],
  ["a line that is no entry", (all) => all.toSpliced(3, 0, "null"), 4],
  ["an entry cut short in the middle", (all) => all.with(2, all[2].slice(0, 40)), 3],
])("the chain check finds %s, also after later runs", async (_, tamper, line) => {
  const { stateDir, logFile, lines, record } = setUpRecorder();
  for (let run = 0; run < 3; run++) await record();
  expect((await verifyLog(stateDir)).ok).toBe(true);
  writeFileSync(logFile, `${tamper(lines()).join("\n")}\n`);
  await record();
  const { ok, problems } = await verifyLog(stateDir);
  expect([ok, problems[0]?.line]).toEqual([false, line]);
});

test("a removed tail shows only against a head that was noted before", async () => {
  const { stateDir, logFile, lines, record } = setUpRecorder();
  await record();
  const { head } = await verifyLog(stateDir);
  await record();
  expect((await verifyLog(stateDir, { head })).ok).toBe(true);
  writeFileSync(logFile, `${lines()[0]}\n`);
  expect((await verifyLog(stateDir)).ok).toBe(true);
  expect((await verifyLog(stateDir, { head })).problems[0].message).toMatch(/tail was removed/);
});

test.each([
  ["in its last entry", (file) => truncateSync(file, statSync(file).size - 30), ["start"]],
  ["in its first entry", (file) => truncateSync(file, 10), []],
  ["with a run of zeros", (file) => appendFileSync(file, Buffer.alloc(200_000)), ["start", "end"]],
])("a log that a crash ended %s still opens, and the next run mends it", async (_, crash, kept) => {
  const { stateDir, logFile, record } = setUpRecorder();
  await record();
  crash(logFile);
  expect(await events(stateDir)).toEqual(kept);
  expect(await verifyLog(stateDir)).toMatchObject({ ok: true, tornTail: true });
  await record();
  expect(await events(stateDir)).toEqual([...kept, "repaired", "start", "end"]);
  expect(await verifyLog(stateDir)).toMatchObject({ ok: true, tornTail: false });
});

test("an entry that lacks only its newline is kept", async () => {
  const { stateDir, logFile, record } = setUpRecorder();
  await record();
  truncateSync(logFile, statSync(logFile).size - 1);
  await record();
  expect(await verifyLog(stateDir)).toMatchObject({ ok: true, entries: 4 });
});

test("appending and showing the last entries read only the end of the log", async () => {
  const { stateDir, logFile, record } = setUpRecorder();
  writeFileSync(logFile, "");
  truncateSync(logFile, 64 * 1024 ** 3);
  appendFileSync(logFile, "\n");
  const { id } = await record();
  expect(await readLog(stateDir, { last: 2 })).toMatchObject([{ id }, { id }]);
});

test("entries can be picked by run and by number, and a missing log is not intact", async () => {
  const { stateDir, record } = setUpRecorder();
  expect(await verifyLog(stateDir)).toMatchObject({ ok: false, entries: 0, head: null });
  const { id } = await record();
  for (let run = 0; run < 80; run++) await record();
  expect(await readLog(stateDir, { id: id.slice(0, 8), last: 5 })).toMatchObject([{ id }, { id }]);
  expect(await readLog(stateDir, { last: 150 })).toEqual((await readLog(stateDir)).slice(-150));
  expect(await readLog(stateDir, { last: 0 })).toEqual([]);
});

test.each([
  ["a directory", (file) => mkdirSync(file)],
  ["a link", (file) => symlinkSync(join(file, "../../elsewhere"), file)],
  ["a FIFO", (file) => execFileSync("mkfifo", [file])],
])("a run is refused when the log is %s", async (_, spoil) => {
  const { stateDir, logFile, begin } = setUpRecorder();
  spoil(logFile);
  await expect(begin()).rejects.toMatchObject({ code: "AUDIT_FAILED", message: expect.stringContaining(stateDir) });
  expect(listRuns(stateDir)).toEqual([]);
  await expect(verifyLog(stateDir)).rejects.toMatchObject({ code: "STATE_UNAVAILABLE" });
});

test("a closing entry that cannot be written is a warning in a report that still verifies", async () => {
  const { stateDir, logFile, begin } = setUpRecorder();
  const { id, finish } = await begin();
  rmSync(logFile);
  mkdirSync(logFile);
  const report = await finish(makeReport(id), append);
  expect(report.warnings).toMatchObject([{ code: "AUDIT_FAILED" }]);
  expect(verifyReport(report, { stateDir }).ok).toBe(true);
});

test("a set-up failure is logged by its code alone", async () => {
  const { stateDir, lines, begin } = setUpRecorder();
  const { id, abandon } = await begin();
  await abandon(new CageError("PROFILE_BUILD_FAILED", "CONFIDED"), append);
  expect(JSON.parse(lines()[1])).toMatchObject({ event: "abandoned", id, code: "PROFILE_BUILD_FAILED" });
  expect(lines()[1]).not.toContain("CONFIDED");
  expect(listRuns(stateDir)).toEqual([]);
});
