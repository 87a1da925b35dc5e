import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writesPath } from "../../../src/features/undo/store/records.js";
import { storeOf } from "../../../src/features/undo/store/store.js";
import { NO_PRELOAD } from "../../support/cage.js";
import { patchText, undoable } from "./support.js";

const REPLACE = "echo run >draft; mv draft README";

test.each([
  ["with the library", {}],
  ["without it", NO_PRELOAD],
])("%s, what others change during a run is shown, kept and named, until all is asked for", async (_, config) => {
  const { meanwhile, undo, diff, tree, outside, project } = await undoable("", config);
  const before = tree();
  const { changes } = await meanwhile("echo draft >DRAFT; rm src/main.c", "echo run >>README; echo run >src/new");
  expect(changes).toMatchObject({
    added: 2,
    modified: 1,
    deleted: 1,
    attributed: true,
    byOthers: { added: 1, modified: 0, deleted: 1 },
  });
  const seen = await diff();
  expect(seen.files.map(({ changedBy }) => changedBy)).toEqual(["others", undefined, "others", undefined]);
  expect(String(await patchText(seen))).toContain("+draft");
  const { kept } = await undo();
  expect(outside("cat DRAFT README; ls src")).toBe("draft\nhello\n");
  expect(kept).toEqual(["DRAFT", "src/main.c"].map((name) => ({ path: join(project, name), reason: "others" })));
  await undo({ all: true });
  expect(tree()).toBe(before);
});

test("a dry run gives the same lists as the undo, and changes nothing", async () => {
  const { afterwards, undo, everything } = await undoable();
  await afterwards("mkdir a b; touch a/x b/x; rm -r src; git commit -qam run", "touch b/mine");
  const before = everything();
  const preview = await undo({ dryRun: true });
  expect(everything()).toBe(before);
  const done = await undo();
  const lists = ({ restored, removed, refs, kept }) => [restored.toSorted(), removed.toSorted(), refs, kept];
  expect(lists(preview)).toEqual(lists(done));
  expect([preview.savedAs, preview.refs.length, preview.kept.length]).toEqual([null, 1, 2]);
});

test.each([
  ["the user changed first", "README", (made) => made.meanwhile("echo mine >>README", "echo run >>README")],
  ["the user changed after the run replaced it", "README", (made) => made.afterwards(REPLACE, "echo mine >>README")],
  [
    "the user saved anew after the run wrote it",
    "README",
    (made) => made.afterwards("echo run >>README", "sed -i s/hello/mine/ README"),
  ],
  [
    "the user made again after the run removed it",
    "README",
    (made) => made.afterwards("rm README", "echo mine >README"),
  ],
  ["the user removed after the run wrote it", "README", (made) => made.afterwards("echo run >>README", "rm README")],
  ["the user made and the run renamed", "renamed", (made) => made.meanwhile("echo mine >DRAFT", "mv DRAFT renamed")],
  [
    "the user put into a directory that the run moved",
    "lib/mine",
    (made) => made.meanwhile("echo mine >src/mine", "mv src lib"),
  ],
  [
    "the user put in the place of the run's directory",
    "src",
    (made) => made.afterwards("rm src/main.c", "rmdir src; echo mine >src"),
  ],
])("a file that %s is a conflict", async (_, path, play) => {
  const made = await undoable();
  await play(made);
  const before = made.tree();
  expect((await made.undo()).conflicts).toEqual([join(made.project, path)]);
  expect(made.tree()).toBe(before);
});

test.each([
  ["only opened", (made) => made.meanwhile("echo mine >README", ": <>README")],
  ["only touched", (made) => made.afterwards("chmod 644 README", "echo mine >README")],
])("the user's change to a file that the run %s stays", async (_, play) => {
  const made = await undoable("chmod 644 README");
  await play(made);
  expect([(await made.undo()).ok, made.outside("cat README")]).toEqual([true, "mine\n"]);
});

test("a write through one hard link is the run's under every name", async () => {
  const { run, undo, outside } = await undoable("ln README twin");
  await run("echo run >>README");
  expect([(await undo()).kept, outside("cat README twin")]).toEqual([[], "hello\nhello\n"]);
});

test("of two runs in one tree, each undo takes back its own", async () => {
  const { run, cage, undo, outside } = await undoable();
  const first = await cage.spawn(["bash", "-c", "read line; touch first"]);
  await run("touch second");
  first.stdin.end("go\n");
  await undo({ id: (await first.result).id });
  expect(outside("ls first second 2>/dev/null || true")).toBe("second\n");
});

test("without a whole record, every change counts as the run's, and the result says so", async () => {
  const { cage, undo, outside, stateDir, project } = await undoable();
  const live = await cage.spawn(["bash", "-c", "read line; touch new"]);
  rmSync(writesPath(storeOf(stateDir, project), live.id));
  live.stdin.end("go\n");
  expect((await live.result).changes).toMatchObject({ added: 1, attributed: false, byOthers: { added: 0 } });
  expect(await undo()).toMatchObject({ attributed: false, removed: [join(project, "new")] });
  outside("test ! -e new");
});
