import { join } from "node:path";
import { expect, test } from "vitest";
import { Pinned } from "../../../src/core/fs/pinned.js";
import { patchText, undoable } from "./support.js";

test("undo follows no link that the run left", async () => {
  const { run, undo, outside, home, stored } = await undoable(
    "mkdir src/lib; echo code > src/lib/todo.txt; echo a > a",
  );
  await run(`rm -r src/lib a; ln -s ${home}/notes src/lib; ln -s ${home}/notes/todo.txt a`);
  await undo();
  expect(outside("cat ~/notes/todo.txt src/lib/todo.txt a")).toBe("buy milk\ncode\na\n");
  expect(stored("buy milk")).toBe(false);
});

test("a directory is never pinned through a link", async () => {
  const { project } = await undoable("ln -s services link");
  Pinned.directory(join(project, "services/api")).close();
  expect(() => Pinned.directory(join(project, "link/api"))).toThrow(/ENOTDIR/);
});

test("a hard link to a file outside is replaced, never written through", async () => {
  const { meanwhile, undo, outside } = await undoable();
  await meanwhile("ln -f ~/notes/todo.txt README");
  await undo({ all: true });
  expect(outside("cat ~/notes/todo.txt README")).toBe("buy milk\nhello\n");
});

test("what the run locked with mode 000 is still seen and undone", async () => {
  const { run, undo, diff, tree, outside } = await undoable();
  const before = tree();
  await run(
    "echo hidden > src/main.c; mkdir -p new/in; echo x > new/in/f; chmod 000 new/in/f new/in new src/main.c src",
  );
  expect(outside("stat -c %a new src")).toBe("0\n0\n");
  expect(String(await patchText(await diff()))).toContain("+hidden");
  await undo();
  expect(tree()).toBe(before);
});

test("a tree deeper than a path can be long is removed", async () => {
  const { run, undo, tree, diff } = await undoable();
  const before = tree();
  await run(
    `python3 -c 'import os\nfor _ in range(300): os.mkdir("d" * 20); os.chdir("d" * 20)\nopen("f", "w").write("x")'`,
  );
  expect((await diff()).summary.added).toBe(1);
  await undo();
  expect(tree()).toBe(before);
});

test("a huge file is neither copied nor destroyed, and what it replaced comes back", async () => {
  const { run, undo, outside, project } = await undoable();
  const { changes } = await run("truncate -s 1T README huge");
  expect(changes.unsaved).toBe(2);
  expect((await undo()).kept).toEqual([
    { path: join(project, "huge"), reason: "too-large" },
    { path: join(project, "README"), reason: "too-large", movedTo: join(project, "README.runcage-kept") },
  ]);
  expect(outside("cat README; stat -c %s huge README.runcage-kept")).toBe(`hello\n${2 ** 40}\n${2 ** 40}\n`);
});

test("a sparse file stays sparse, in the store and when it comes back", async () => {
  const { run, undo, outside, stateDir } = await undoable("truncate -s 64M disk; echo end >> disk");
  const sum = outside("cksum disk");
  await run("rm disk");
  await undo();
  expect(outside("cksum disk")).toBe(sum);
  expect(parseInt(outside(`du -ckl disk ${stateDir}/snapshots | tail -1`))).toBeLessThan(4096);
});

test("a change that keeps a file's size and time is seen", async () => {
  const { run } = await undoable("sleep 0.1");
  await run("true");
  const { changes } = await run(
    "touch -r src/main.c $TMPDIR/t; printf X 1<> src/main.c; touch -r $TMPDIR/t src/main.c",
  );
  expect(changes.modified).toBe(1);
});

test("git's config in the tree runs nothing outside the cage", async () => {
  const { run, diff, outside, root } = await undoable();
  const hook = `touch ${root}/ran; false`;
  await run(`git init -q inner; for key in core.fsmonitor diff.external; do git -C inner config $key '${hook}'; done`);
  await run("echo x >> README; echo y > inner/y");
  expect(String(await patchText(await diff()))).toContain("+y");
  expect(outside(`ls ${root}`)).toBe("home\n");
});
