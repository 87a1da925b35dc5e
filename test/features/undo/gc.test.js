import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pruneStore } from "../../../src/features/undo/store/prune.js";
import { readRecords, writeRecord } from "../../../src/features/undo/store/records.js";
import { storeOf } from "../../../src/features/undo/store/store.js";
import { gc } from "../../../src/index.js";
import { cageIn } from "../../support/cage.js";
import { undoable } from "./support.js";

const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString();

test("gc removes old snapshots with what only they held, and a dry run only lists them", async () => {
  const { run, undo, stored, stateDir, project, outside } = await undoable("echo OLDEST > a");
  const old = await run("echo MIDDLE > a");
  await run("echo NEWEST > a");
  const store = storeOf(stateDir, project);
  writeRecord(store, { ...readRecords(store).at(-1), startedAt: daysAgo(31) });
  const removed = [{ kind: "snapshot", path: expect.stringContaining(old.id), reason: "older than 30 days" }];
  expect(await gc(stateDir, { dryRun: true })).toEqual({ removed, failed: [] });
  expect(stored("OLDEST")).toBe(true);
  expect(await gc(stateDir)).toEqual({ removed, failed: [] });
  expect(stored("OLDEST")).toBe(false);
  await undo();
  expect(outside("cat a")).toBe("MIDDLE\n");
});

test("a store prunes itself after a run, and keeps the record of a live one", async () => {
  const { run, cage, stateDir, project } = await undoable();
  const live = await cage.spawn(["cat"]);
  const store = storeOf(stateDir, project);
  const [record] = readRecords(store);
  writeRecord(store, { ...record, startedAt: daysAgo(2) });
  for (let copy = 0; copy < 30; copy++) writeRecord(store, { ...record, id: `abc${copy}`, startedAt: daysAgo(1) });
  const { id } = await run("echo x > x");
  const ids = readRecords(store).map((each) => each.id);
  expect([ids.length, ids[0], ids.at(-1)]).toEqual([21, id, live.id]);
  expect((await live.stop()).changes.added).toBe(1);
});

test("older runs go once they take more than the budget, and the newest never for its size", async () => {
  const { run, stateDir, project } = await undoable("head -c 200000 /dev/urandom > big");
  const first = await run("head -c 200000 /dev/urandom > big");
  await run("head -c 200000 /dev/urandom > big");
  const pruning = { budget: { runs: 20, days: 30, bytes: 100_000 }, liveIds: [], pause: async () => {} };
  expect(await pruneStore(storeOf(stateDir, project), pruning)).toMatchObject([{ id: first.id }]);
});

test("runs side by side in one workspace each get their snapshots", async () => {
  const { run, diff } = await undoable();
  const results = await Promise.all([1, 2, 3, 4].map((number) => run(`echo ${number} > file-${number}`)));
  for (const [at, { id }] of results.entries())
    expect((await diff({ id })).files.map(({ path }) => path).join()).toContain(`file-${at + 1}`);
});

test("gc removes a kept home only if its workspace is proved gone", async () => {
  const made = await undoable("mkdir -p ../gone ../agent ~/disk/unmounted", { undo: false });
  const { run, outside, stateDir, home } = made;
  await run("true");
  const runIn = async (path, config) => {
    const { sh } = await cageIn(made, config, { cwd: join(home, path), env: { ANTHROPIC_API_KEY: "made-up" } });
    await sh(`mkdir -p ~/locked/in; ln -s ${home}/notes ~/link; chmod 000 ~/locked ~`);
  };
  await Promise.all([runIn("projects/gone"), runIn("projects/agent", { agent: "claude" }), runIn("disk/unmounted")]);
  outside(`rm -r ../gone ../agent ~/disk/unmounted; mkdir ${stateDir}/homes/unknown-0123456789abcdef01234567`);
  outside(`touch -d '31 days ago' ${stateDir}/homes/* ${stateDir}/projects/*`);
  const homes = () => readdirSync(join(stateDir, "homes")).map((name) => name.split("-")[0]);
  expect((await gc(stateDir, { dryRun: true })).removed).toHaveLength(2);
  expect(homes()).toHaveLength(5);
  expect((await gc(stateDir)).failed).toEqual([]);
  expect(homes()).toEqual(["app", "unknown", "unmounted"]);
  expect(existsSync(join(home, "notes/todo.txt"))).toBe(true);
});
