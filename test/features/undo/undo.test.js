import { join } from "node:path";
import { expect, test } from "vitest";
import { undoable } from "./support.js";

test("undo brings back contents, modes, links, types and empty directories, and can be undone", async () => {
  const { run, undo, everything } = await undoable(`
    echo unsaved >> README; ln -s README link; mkdir empty; mkfifo pipe; chmod 750 src/main.c; echo a > a; echo b > b
    mkdir frozen; echo ice > frozen/f; chmod 555 frozen; echo odd > $'odd\\xff\\nname'; echo log > x.log; echo '*.log' >> .gitignore`);
  const before = everything();
  await run(`
    rm -r link empty pipe src a odd* x.log; echo file > src; mkdir -p a/b; ln -s /etc empty; chmod 600 b
    chmod 755 frozen; echo water > frozen/f; chmod 555 frozen; mkfifo fifo; git add -A; git commit -qm wreck`);
  const after = everything();
  const { ok, savedAs, kept, lost } = await undo();
  expect({ ok, kept, lost }).toEqual({ ok: true, kept: [], lost: [] });
  expect(everything()).toBe(before);
  expect(await undo()).toMatchObject({ ok: true, savedAs: null });
  await undo({ id: savedAs });
  expect(everything()).toBe(after);
});

test("one undo after another goes further back", async () => {
  const { run, undo, tree } = await undoable();
  const first = tree();
  await run("echo one >> README; echo one > one");
  const second = tree();
  await run("echo two >> README; rm one");
  await undo();
  expect(tree()).toBe(second);
  await undo();
  expect(tree()).toBe(first);
  expect(await undo()).toMatchObject({ ok: true, conflicts: [], savedAs: null });
});

test("a later edit is named and nothing is changed, and force saves it first", async () => {
  const { run, undo, tree, outside, project } = await undoable();
  await run("echo by-run >> README; echo new > new; mkdir made");
  outside("echo by-user >> README; echo mine > made/mine");
  const edited = tree();
  expect(await undo()).toMatchObject({ ok: false, conflicts: [join(project, "README")] });
  expect(tree()).toBe(edited);
  const { savedAs, kept } = await undo({ force: true });
  expect(outside("cat README made/mine; ls")).toBe("hello\nmine\nREADME\nmade\nservices\nsrc\n");
  expect(kept).toEqual([{ path: join(project, "made"), reason: "not-empty" }]);
  await undo({ id: savedAs });
  expect(tree()).toBe(edited);
});

test("undo by path brings back its parents and nothing else", async () => {
  const { run, undo, outside } = await undoable("mkdir -p src/deep; echo a > src/deep/a; echo b > src/deep/b");
  await run("rm -r src; echo x >> README");
  await expect(undo({ paths: ["services"] })).rejects.toThrow(/no recorded change at "services"/);
  await undo({ paths: ["src/deep/a"] });
  expect(outside("find src -type f; cat README")).toBe("src/deep/a\nhello\nx\n");
  await undo();
  expect(outside("git status --porcelain")).toBe("?? src/deep/\n");
});

test("undo refuses while a run is live in the workspace", async () => {
  const { run, undo, cage } = await undoable();
  const { id } = await run("echo x >> README");
  const live = await cage.spawn(["cat"]);
  await expect(undo({ id, force: true })).rejects.toThrow(/is live and can write here/);
  await live.stop();
  expect((await undo({ id })).restored).toHaveLength(1);
});

test("a damaged copy is found before it replaces anything", async () => {
  const { run, undo, outside, stateDir } = await undoable("echo precious > README");
  await run("echo x > README");
  outside(`sed -i s/precious/PRECIOUS/ $(grep -rl precious ${stateDir}/snapshots)`);
  await expect(undo()).rejects.toThrow(/missing or damaged/);
  expect(outside("cat README; ls -A | grep -c runcage || true")).toBe("x\n0\n");
});
