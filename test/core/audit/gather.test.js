import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, symlinkSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { release } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { createRecorder } from "../../../src/core/audit/recorder.js";
import { SECRET, writeFiles } from "../../support/home.js";
import { setUpRecorder } from "./fixture.js";

const sha256sum = (path) => `sha256:${execFileSync("sha256sum", [path], { encoding: "utf8" }).slice(0, 64)}`;

test("the evidence has the digests of the command, through its link, and of the lockfiles", async () => {
  const { root, workspace, record } = setUpRecorder();
  writeFiles(workspace, { "package-lock.json": randomBytes(1_200_000), "go.sum": "" });
  symlinkSync("/bin/true", join(root, "tool"));
  const { evidence, warnings } = await record({ commandPath: join(root, "tool") });
  expect(evidence).toMatchObject({ commandDigest: sha256sum("/bin/true"), kernel: release() });
  const names = ["package-lock.json", "go.sum"];
  expect(evidence.lockfiles).toEqual(Object.fromEntries(names.map((name) => [name, sha256sum(join(workspace, name))])));
  expect(warnings).toEqual([]);
  expect((await record({ commandPath: undefined })).evidence.commandDigest).toBeNull();
});

test("a lockfile that is a link, a FIFO, huge or a secret is not read, and the report says so", async () => {
  const { root, workspace, record } = setUpRecorder();
  writeFiles(root, { token: SECRET });
  writeFiles(workspace, { "go.sum": "", "uv.lock": SECRET, "Cargo.lock": "fine" });
  symlinkSync(join(root, "token"), join(workspace, "package-lock.json"));
  execFileSync("mkfifo", [join(workspace, "yarn.lock")]);
  truncateSync(join(workspace, "go.sum"), 65 * 1024 ** 2);
  const holes = [
    { path: join(workspace, "uv.lock"), kind: "secret", rule: "secret-setting" },
    { path: join(workspace, "Cargo.lock"), kind: "protected", rule: "protect-setting" },
  ];
  const { evidence, warnings } = await record({ plan: { holes } });
  expect(Object.keys(evidence.lockfiles)).toEqual(["Cargo.lock"]);
  expect(warnings.map((warning) => warning.code)).toEqual(Array(4).fill("EVIDENCE_INCOMPLETE"));
});

test("a command that leads to a secret gets no digest", async () => {
  const { root, record } = setUpRecorder();
  writeFiles(root, { "keys/token": SECRET });
  symlinkSync("keys/token", join(root, "tool"));
  const holes = [{ path: join(root, "keys"), kind: "secret", rule: "credential" }];
  const digest = async (plan) => (await record({ commandPath: join(root, "tool"), plan })).evidence.commandDigest;
  expect([await digest({}), await digest({ holes })]).toEqual([sha256sum(join(root, "tool")), null]);
});

test("a big command's digest serves other processes until the file changes, even with its mtime restored", async () => {
  const { root, stateDir, record } = setUpRecorder();
  const commandPath = join(root, "agent");
  const rewrite = () => (writeFileSync(commandPath, randomBytes(300_000)), utimesSync(commandPath, 1000, 1000));
  const digest = async (by) => (await record({ commandPath }, {}, by)).evidence.commandDigest;
  rewrite();
  vi.setSystemTime(Date.now() + 60_000);
  onTestFinished(() => vi.useRealTimers());
  expect(await digest()).toBe(sha256sum(commandPath));

  const note = join(stateDir, "digests", readdirSync(join(stateDir, "digests"))[0]);
  const marker = `sha256:${"f".repeat(64)}`;
  writeFileSync(note, readFileSync(note, "utf8").replace(/sha256:.*/, marker));
  expect(await digest(createRecorder({ stateDir }))).toBe(marker);

  await sleep(20);
  rewrite();
  expect(await digest(createRecorder({ stateDir }))).toBe(sha256sum(commandPath));
  expect(await digest()).toBe(sha256sum(commandPath));
});

test("the plan's digest is the same for the same policy, and differs for another", async () => {
  const { record } = setUpRecorder();
  const digest = async (id, plan) => {
    const grants = [{ path: `/state/runs/run-${id}/tmp`, access: "write", rule: "own", own: true }];
    return (await record({ id, plan: { grants, ...plan } })).evidence.planDigest;
  };
  expect(await digest("one")).toBe(await digest("two"));
  expect(await digest("one")).not.toBe(await digest("one", { network: { mode: "open" } }));
});
