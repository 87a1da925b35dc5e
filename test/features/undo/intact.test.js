// What is saved, and what comes back, is whole: databases, mapped files, and copies after a power cut.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { storeOf, withStoreLock } from "../../../src/features/undo/store/store.js";
import { cliHome } from "../../cli/support.js";
import { undoable } from "./support.js";

const sql = (script, ending = "c.close()") =>
  `python3 -c 'import os, sqlite3; c = sqlite3.connect("app.db"); c.executescript("${script}"); ${ending}'`;
const DATABASE = sql("pragma journal_mode=wal; create table old(a)");
const MIGRATE = "create table big as select randomblob(300000)";
const KILLED = "os._exit(0)";
const TABLES = sql(
  "",
  'print(*c.execute("pragma integrity_check").fetchone(), *[t for t, in c.execute("select name from sqlite_master")])',
);

/** A Python program outside the cage, which waits wherever it calls `step()`. */
async function startPython({ project, env }, program) {
  const child = spawn("python3", ["-uc", `def step(): print(); input()\n${program}`], { cwd: project, env });
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  return async () => {
    child.stdin.write("\n");
    await Promise.race([once(child.stdout, "data"), once(child, "close")]);
  };
}

test.each([
  ["left a log beside the run's database", sql(MIGRATE), sql("create table mine(a)", KILLED)],
  ["moved the run's log into the database", sql(MIGRATE, KILLED), sql("create table mine(a)")],
])("a program that has since %s is a conflict, and force takes back all the files", async (_, byRun, later) => {
  const { run, undo, outside, tree } = await undoable(DATABASE);
  await run(byRun);
  outside(later);
  const before = tree();
  expect((await undo()).ok).toBe(false);
  expect(tree()).toBe(before);
  await undo({ force: true });
  expect(outside(TABLES)).toBe("ok old\n");
});

test("a database that is named brings its log along", async () => {
  const { run, undo, outside } = await undoable(DATABASE);
  await run(`${sql(MIGRATE)}; ${sql("create table more(a)", KILLED)}`);
  await undo({ paths: ["app.db"] });
  expect(outside(`ls app.db*; ${TABLES}`)).toBe("app.db\nok old\n");
});

test("a database that a program has open is a conflict", async () => {
  const made = await undoable(DATABASE);
  await startPython(made, 'import sqlite3; c = sqlite3.connect("app.db"); c.execute("select * from old"); step()');
  await made.run(sql(MIGRATE));
  expect((await made.undo()).conflicts).toContain(join(made.project, "app.db"));
});

test("a database that is a directory goes back whole or not at all", async () => {
  const { run, undo, outside, tree, project } = await undoable("mkdir db; cd db; touch CURRENT LOCK 1.log");
  const before = tree();
  await run("echo run >> db/1.log");
  outside("echo later > db/2.log");
  expect((await undo()).conflicts).toEqual([join(project, "db")]);
  await undo({ force: true });
  expect(tree()).toBe(before);
});

test("a file that a program writes through a mapping is saved as it is", async () => {
  const made = await undoable("echo ... > db");
  const program =
    'import mmap; f = open("db", "r+b"); m = mmap.mmap(f.fileno(), 0); m[:3] = b"one"; step(); m[:3] = b"two"';
  const goOn = await startPython(made, program);
  await made.run("sleep 0.1");
  await goOn();
  await made.run("rm db");
  await made.undo();
  expect(made.outside("cat db")).toBe("two\n");
});

test("the copies are flushed before the record that names them, and that before the command starts", async () => {
  const { shell, root } = cliHome();
  await shell(
    `strace -f -qq -y -o ${root}/calls -e trace=fsync,syncfs,rename,renameat,renameat2 "$CLI" run --scope off --undo -- true`,
  );
  const calls = readFileSync(`${root}/calls`, "utf8");
  const untilRecord = calls.slice(0, calls.search(/rename.*\/runs\/[0-9a-f]+\.json/));
  const copies = [...untilRecord.matchAll(/rename.*objects\/draft", .*?"(.*?)"/g)].map(([, path]) => path);
  expect(copies.length).toBeGreaterThan(5);
  expect(copies.filter((path) => !untilRecord.includes(`<${path}>`))).toEqual([]);
});

test("copies that a power cut has spoilt are not built on", async () => {
  const { run, undo, outside, stateDir } = await undoable();
  await run("true");
  outside(`rm ${stateDir}/snapshots/v1/*/runs/*; sed -i s/hello/xxxxx/ $(grep -rlx hello ${stateDir}/snapshots)`);
  await run("rm README");
  await undo();
  expect(outside("cat README")).toBe("hello\n");
});

test("a run and an undo that wait for the store's lock say so", async () => {
  const { run, sh, undo, stateDir, project } = await undoable();
  await run("touch new");
  const onWait = vi.fn();
  let waiting;
  await withStoreLock(storeOf(stateDir, project), {}, async () => {
    waiting = Promise.all([sh("true", { onWait }), undo({ onWait, dryRun: true }).catch(() => {})]);
    await vi.waitFor(() => expect(onWait).toHaveBeenCalledTimes(2), 15_000);
  });
  await waiting;
  expect(onWait).toHaveBeenCalledWith(expect.stringMatching(/Waiting for another runcage/));
});
