import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { readIndexEntries, updateChecksum } from "../../../src/core/git/index-file.js";
import { accept, held, listRuns } from "../../../src/index.js";
import { BRANCHES, FAR, killedAfter, project, PULL_FAR, SETTINGS, warned } from "../support.js";

const MARKED = "git ls-files -v | grep -v '^[HM]' || :";
const BOTH_SHOWN = `D .husky/pre-push\n M ${SETTINGS}`;
const CONFLICT = `${BRANCHES}; ${FAR}; echo mine >${SETTINGS}; git commit -qam mine`;
const save = (text) => `echo ${text} >${SETTINGS}.tmp; mv -f ${SETTINGS}.tmp ${SETTINGS}`;
const waitFor = (name) => `until [ -e src/${name} ]; do sleep 0.02; done`;
const PATIENCE = { timeout: 30_000, interval: 50 };

test.each([
  ["a plain index", ""],
  ["an index of version 4", "git update-index --index-version 4"],
  ["a split index", "git config core.splitIndex true; git config splitIndex.maxPercentChange 0; git status"],
])("with %s, a held change is hidden from git in a run, and shown outside", async (_, setUp) => {
  const { inside, outside } = await project(`${BRANCHES}; ${FAR}; ${setUp}`);
  const first = await inside(`${PULL_FAR}; git status -s`);
  expect([first.stdout, Object.values(first.plantedReasons).join()]).toEqual([
    "",
    expect.not.stringContaining("marked"),
  ]);
  expect(warned(first, "CHANGES_HELD")).toContain("before you commit");
  expect([outside(MARKED), outside("git status -s")], "marks after the run").toEqual(["", BOTH_SHOWN]);
  const later = await inside("git --no-optional-locks status -s");
  expect([later.stdout, later.planted], "what a later run sees").toEqual(["", []]);
  expect([outside(MARKED), outside("git status -s; git fsck --no-dangling")]).toEqual(["", BOTH_SHOWN]);
});

test("the user's edit of a held file is seen by git, outside and in a later run", async () => {
  const { inside, outside } = await project(`${BRANCHES}; ${FAR}`);
  await inside(PULL_FAR);
  outside(`echo mine >${SETTINGS}`);
  await inside("git commit -qam mine");
  expect(outside(`git show HEAD:${SETTINGS} HEAD:.husky/pre-push`)).toBe("mine\nhook");
});

test("the user's own marks stay, also on a protected file that was accepted before", async () => {
  const { inside, outside, stateDir, project: cwd } = await project(`${BRANCHES}; ${FAR}`);
  outside("git update-index --assume-unchanged README");
  await inside(PULL_FAR);
  await accept(stateDir, { cwd });
  outside(`git status; git update-index --assume-unchanged ${SETTINGS}; echo local >${SETTINGS}`);
  await inside(save("by-run"));
  expect(outside(MARKED), "the user's marks").toBe(`h ${SETTINGS}\nh README`);
});

test("the user's mark on a file with an edit of theirs stays when a change to it is accepted", async () => {
  const setUp = `${BRANCHES}; git update-index --assume-unchanged ${SETTINGS}; echo own >${SETTINGS}`;
  const { inside, outside, stateDir, project: cwd } = await project(setUp);
  await inside(save("new"));
  await accept(stateDir, { cwd });
  await inside(save("more"));
  expect(outside(MARKED)).toBe(`h ${SETTINGS}`);
});

test.each([
  ["the next run", ({ inside }) => inside("true")],
  ["accept", ({ stateDir, project: cwd }) => accept(stateDir, { cwd, paths: [".husky"], discard: true })],
])("the marks of a run whose supervisor was killed are lifted by %s", async (_, next) => {
  const place = await project(`${BRANCHES}; ${FAR}`);
  await killedAfter(place, PULL_FAR);
  await vi.waitFor(async () => expect(await listRuns(place.stateDir)).toEqual([]), PATIENCE);
  expect(place.outside(MARKED)).toContain(SETTINGS);
  await next(place);
  expect([place.outside(MARKED), place.outside("git status -s")]).toEqual(["", BOTH_SHOWN]);
});

test("a run that ends leaves the marks of one that is still live", async () => {
  const { inside, outside, project: root } = await project(`${BRANCHES}; ${FAR}; echo 'src/*-now' >>.git/info/exclude`);
  const long = inside(`${PULL_FAR}; touch src/ready-now; ${waitFor("go-now")}`);
  await vi.waitFor(() => expect(existsSync(`${root}/src/ready-now`)).toBe(true), PATIENCE);
  await inside("true");
  const during = outside(`${MARKED}; touch src/go-now`);
  await long;
  expect([during, outside(MARKED)], "marks during and after").toEqual([`h .husky/pre-push\nh ${SETTINGS}`, ""]);
});

test("marks that a locked index keeps are told of, and go with the next run", async () => {
  const { inside, outside } = await project(`${BRANCHES}; ${FAR}`);
  expect(warned(await inside(`${PULL_FAR}; touch .git/index.lock`), "INDEX_MARKS_LEFT")).toContain(".git/index");
  outside("rm .git/index.lock");
  await inside("true");
  expect(outside(MARKED)).toBe("");
});

/** Puts back the marks as they were first stored: with the file's real device number, and named by the held record. */
async function withFirstMarks(script, changeRecord) {
  const place = await project(`${BRANCHES}; ${FAR}`);
  await place.inside(`${script}; cp .git/index .git/marked`);
  const bytes = readFileSync(`${place.project}/.git/marked`);
  const entries = readIndexEntries(bytes);
  for (const { at } of entries) bytes.writeUInt32BE(2049, at + 16);
  updateChecksum(bytes, entries[0]);
  for (const file of readdirSync(`${place.stateDir}/held`).map((name) => `${place.stateDir}/held/${name}`)) {
    const { byGit, saved, ...record } = JSON.parse(readFileSync(file, "utf8"));
    const tracked = { index: `${place.project}/.git/index`, name: record.path.slice(place.project.length + 1) };
    writeFileSync(file, JSON.stringify(byGit && !saved ? { ...record, tracked } : record));
  }
  await changeRecord?.(place);
  const copies = `${place.stateDir}/replaced`;
  for (const name of existsSync(copies) ? readdirSync(copies) : []) {
    renameSync(`${copies}/${name}`, `${copies}/${name.replace(".copy", "")}`);
  }
  writeFileSync(`${place.project}/.git/index`, bytes);
  expect(place.outside(MARKED)).toContain(SETTINGS);
  return place;
}

test("marks that were stored with their held change are lifted by the next run, and the change still waits", async () => {
  const { inside, outside, read, stateDir, project: cwd } = await withFirstMarks(PULL_FAR);
  const { changes } = await held(stateDir, { cwd });
  expect((await inside("git status -s")).stdout).toBe("");
  expect([outside(MARKED), outside("git status -s")], "stored marks").toEqual(["", BOTH_SHOWN]);
  expect((await accept(stateDir, { cwd, digests: changes.map(({ digest }) => digest) })).ok).toBe(true);
  expect([read(SETTINGS), outside("git status -s")]).toEqual(["theirs", ""]);
});

test.each([
  ["was replaced", undefined],
  ["was replaced and accepted", ({ stateDir, project: cwd }) => accept(stateDir, { cwd, paths: [SETTINGS] })],
])("a stored mark whose held change %s is lifted too", async (_, then) => {
  const { inside, outside } = await withFirstMarks(`${PULL_FAR}; ${save("newer")}`, then);
  await inside("true");
  expect(outside(MARKED)).toBe("");
});

test.each(["git add -A; git commit --no-edit", "git commit -am blind", `git commit -im blind ${SETTINGS}`])(
  "a later run cannot resolve a held conflict with `%s`, and can after accept",
  async (command) => {
    const { sh, inside, outside, read, stateDir, project: cwd } = await project(CONFLICT);
    expect(warned(await sh(PULL_FAR), "CHANGES_HELD")).toContain(`a conflict in ${cwd}/${SETTINGS}`);
    const later = await sh(command);
    expect(outside("git log -1 --format=%s"), "the last commit").toBe("mine");
    expect(outside("git diff --name-only --diff-filter=U")).toBe(SETTINGS);
    expect(warned(later, "CHANGE_REFUSED")).toContain("runcage accept");
    await accept(stateDir, { cwd });
    expect(read(SETTINGS)).toMatch(/mine\n=======\ntheirs/);
    outside(`echo both >${SETTINGS}`);
    await inside(command);
    expect(outside(`git rev-parse -q --verify HEAD^2 >/dev/null; git show HEAD:${SETTINGS}`)).toBe("both");
  },
);

test("a conflict that was made outside is not staged with its markers while the run's resolution is held", async () => {
  const { sh, outside, stateDir, project: cwd } = await project(`${CONFLICT}; ${PULL_FAR} || :`);
  await sh(`${save("both")}; git add -A; git commit --no-edit`);
  expect(outside("git log -1 --format=%s"), "the last commit").toBe("mine");
  await accept(stateDir, { cwd });
  expect(outside(`git commit -qam merged; git show HEAD:${SETTINGS}`)).toBe("both");
});

test("what a program saved over a pulled change is not taken back by a later run's commit", async () => {
  const { inside, outside } = await project(`${BRANCHES}; ${FAR}`);
  await inside(`${PULL_FAR}; ${save("newer")}`);
  await inside("echo more >>README; git commit -qam more");
  expect(outside(`git show HEAD:${SETTINGS}`), "the committed settings").toBe("theirs");
});

test("a resolution that a program saved over a held conflict is not staged as the old content", async () => {
  const { sh, outside, stateDir, project: cwd } = await project(CONFLICT);
  await sh(`${PULL_FAR}; ${save("both")}`);
  await sh("git add -A; git commit --no-edit");
  expect(outside("git log -1 --format=%s"), "the last commit").toBe("mine");
  await accept(stateDir, { cwd });
  expect(outside(`git commit -qam merged; git show HEAD:${SETTINGS}`)).toBe("both");
});

test.each([
  [
    "with CRLF",
    `echo '*.json eol=crlf' >.gitattributes; git add -A; git commit -qm mine; rm ${SETTINGS}; git checkout .`,
  ],
  ["that the user removed", `git rm -q ${SETTINGS}; git commit -qm mine`],
])("a held conflict in a file %s is not resolved by a later run, which can abort the merge", async (_, setUp) => {
  const { sh, inside, outside } = await project(`${CONFLICT}; ${setUp}`);
  await sh(PULL_FAR);
  await sh("git add -A; git commit --no-edit");
  expect(outside("git log -1 --format=%s")).toBe("mine");
  expect(warned(await inside("git merge --abort"), "CHANGES_HELD")).toBe(undefined);
  expect(outside("git status -s")).toBe("");
});

test("a later run does not add back a file whose removal is held", async () => {
  const { sh, inside, outside } = await project("echo mine >.envrc");
  await inside("git add .envrc; git commit -qm x; git rm -q .envrc; git commit -qm gone");
  expect(warned(await sh("git add -A; git commit -qm back"), "CHANGE_REFUSED")).toContain(".envrc");
  expect(outside("git log -1 --format=%s")).toBe("gone");
});
