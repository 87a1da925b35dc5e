import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { diff, gc, undo } from "../../../src/index.js";
import { cageIn } from "../../support/cage.js";
import { undoable } from "./support.js";

const NOT_FOUND = { code: "RUN_NOT_FOUND" };
const readmeIn = (directory) => readFileSync(join(directory, "README"), "utf8");

test("after a move, diff and undo work in the new place, on files and refs, and keep what others wrote", async () => {
  const made = await undoable();
  const { meanwhile, outside, stateDir, home } = made;
  const start = outside("git rev-parse HEAD");
  const first = await meanwhile("echo mine >NOTES", "echo first >>README; git commit -qm first README");
  outside("mkdir ~/work; mv ../app ~/work/shop");
  const cwd = join(home, "work/shop");
  await gc(stateDir);
  expect(await diff(stateDir, { cwd: join(cwd, "src") })).toMatchObject({ id: first.id, root: cwd });
  await (await cageIn(made, { undo: true }, { cwd })).sh("echo second >src/new");
  expect((await undo(stateDir, { cwd })).removed).toEqual([join(cwd, "src/new")]);
  expect(await undo(stateDir, { cwd })).toMatchObject({ ok: true, id: first.id });
  expect(outside("git rev-parse HEAD; cat README NOTES", cwd)).toBe(`${start}hello\nmine\n`);
});

test("neither a copy nor the project that takes the old path gets the snapshots", async () => {
  const { run, outside, stateDir, project } = await undoable();
  const { id } = await run("echo run >>README");
  outside("cd ..; mv app shop; cp -a shop app; cp -a shop copy");
  const [shop, copy] = ["shop", "copy"].map((name) => join(project, "..", name));
  await expect(undo(stateDir, { cwd: copy })).rejects.toMatchObject(NOT_FOUND);
  await expect(undo(stateDir, { cwd: project })).rejects.toMatchObject(NOT_FOUND);
  expect((await undo(stateDir, { id, cwd: project })).ok).toBe(true);
  expect([shop, copy, project].map(readmeIn)).toEqual(["hello\n", "hello\nrun\n", "hello\nrun\n"]);
});

test("a new project at the path of a deleted one finds its runs only by their id", async () => {
  const { run, outside, stateDir, project } = await undoable();
  const { id } = await run("echo run >>README");
  outside("cd ..; cp -a app copy; rm -rf app; mv copy app");
  await expect(diff(stateDir, { cwd: project })).rejects.toMatchObject(NOT_FOUND);
  expect((await diff(stateDir, { id, cwd: project })).root).toBe(project);
});

test("snapshots follow a project of which there is no other record", async () => {
  const { run, outside, stateDir, project } = await undoable();
  await run("echo run >src/new");
  rmSync(join(stateDir, "projects"), { recursive: true });
  outside("mv ../app ../shop");
  const cwd = join(project, "../shop");
  expect((await undo(stateDir, { cwd })).ok).toBe(true);
  expect(existsSync(join(cwd, "src/new"))).toBe(false);
});
