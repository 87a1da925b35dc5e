// A change through a hard link must not reach the file's names outside the run's places.
import { execFileSync } from "node:child_process";
import { chmodSync, linkSync, readdirSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { cageIn, NO_PRELOAD, setUp } from "../support/cage.js";
import { makeHome, writeFiles } from "../support/home.js";
import { expectOutcomes, firstLine } from "../support/probe.js";

const CHANGES = {
  append: "echo new >>$f",
  overwrite: "echo new >$f",
  stream: "echo new | tee -a $f",
  truncate: `python3 -ISc 'import os, sys; os.truncate(sys.argv[1], 1)' $f`,
  mode: "chmod 600 $f",
  times: "touch -c -h -d 2001-01-01 $f",
  "mode by descriptor": `python3 -ISc 'import os; os.fchmod(3, 0o600)' 3<$f`,
  "reopened descriptor": "exec 3<$f; echo new >>/proc/self/fd/3",
  "through a symbolic link": "ln -s $PWD/$f $f.link; echo new >>$f.link",
  "through a new hard link": "ln $f $f.twin; echo new >>$f.twin; mv $f.twin $f",
};

test.each([
  ["where the kernel does the work", "src", {}],
  ["beside a secret", ".", {}],
  ["without the preloaded library", "src", NO_PRELOAD],
])("a change to a file that is linked to a store changes only the project's, %s", async (_, place, config) => {
  const made = await setUp(config);
  const names = Object.keys(CHANGES).map((name) => name.replaceAll(" ", "-"));
  const stored = names.map((name) => linkToStore(made, `${place}/${name}`));
  const before = stored.map(stateOf);
  const steps = Object.values(CHANGES).map((change, at) => `(f=${place}/${names[at]}; ${change})`);
  const result = await made.sh(`set -e; ${steps.join("; ")}`);
  expect([result.stderr, result.exitCode]).toEqual(["", 0]);
  expect(stored.map(stateOf)).toEqual(before);
  for (const [at, name] of names.entries())
    expect(stateOf(`${made.project}/${place}/${name}`), name).not.toEqual(before[at]);
  expect(stateOf(`${made.project}/${place}/append`)).toMatchObject({ content: "old\nnew\n", mode: before[0].mode });
  expect(result.warnings).toEqual([{ code: "HARD_LINK_PARTED", message: expect.stringContaining("/append ") }]);
  expect(readdirSync(`${made.project}/${place}`).filter((name) => name.startsWith(".runcage"))).toEqual([]);
});

test("a linked file beside a secret cannot be written by its name outside", async () => {
  const made = await setUp();
  const stored = linkToStore(made, "top");
  await expectOutcomes(made.cage, {
    [`open("${stored}", "a").write("outside")`]: "EACCES",
    [`os.truncate("${stored}", 0)`]: "EACCES",
    'open("top", "a").write("new")': "ok",
  });
  expect([stored, `${made.project}/top`].map((path) => readFileSync(path, "utf8"))).toEqual(["old\n", "old\nnew"]);
});

test("hard links that all lie in the run's places stay one file", async () => {
  const { sh, project } = await setUp({}, { files: { "src/a": "old\n", "src/single": "old\n" } });
  linkSync(`${project}/src/a`, `${project}/top`);
  const result = await sh(`set -e
    echo new >>src/a; chmod 600 top; cat top; stat -c %a src/a
    ln src/single ~/twin; echo new >>~/twin; cat src/single
    echo made >src/made; ln src/made made; echo new >>made; cat src/made`);
  expect([result.stdout, result.warnings]).toEqual(["old\nnew\n600\nold\nnew\nmade\nnew\n", []]);
});

test("reading, running, moving and removing a linked file makes no copy", async () => {
  const made = await setUp();
  const [read, program] = [linkToStore(made, "src/read"), linkToStore(made, "src/program", "#!/bin/sh\n")];
  linkToStore(made, "src/gone");
  const result = await made.sh("cat src/read && src/program && mv src/read src/moved && rm src/gone");
  expect([result.exitCode, result.warnings]).toEqual([0, []]);
  expect([statSync(read).nlink, statSync(program).nlink]).toEqual([2, 2]);
});

test("a link that the user makes during the run does not lead out either", async () => {
  const made = await setUp({}, { files: { "src/a": "" } });
  linkSync(`${made.project}/src/a`, `${made.project}/src/b`);
  const script = "echo x >>src/a; echo ready; read -r _; echo new >>src/late; echo new >>src/a";
  const live = await made.cage.spawn(["sh", "-c", script]);
  await firstLine(live.stdout);
  const stored = linkToStore(made, "src/late");
  linkSync(`${made.project}/src/a`, `${made.home}/a`);
  live.stdin.end("\n");
  await live.result;
  const contents = [stored, `${made.project}/src/late`, `${made.home}/a`].map((path) => readFileSync(path, "utf8"));
  expect(contents).toEqual(["old\n", "old\nnew\n", "x\n"]);
});

test("a run in a local clone cannot damage the repository that it was cloned from", async () => {
  const { sh, git, project } = await inClone();
  const result = await sh("find .git/objects -type f -exec chmod u+w {} + -exec truncate -s 0 {} +; git fsck");
  expect(result.stderr).toMatch(/is empty/);
  expect(() => git("fsck")).not.toThrow();
  expect(execFileSync("find", [`${project}/.git/objects`, "-type", "f", "-perm", "-200"]).toString()).toBe("");
});

test("a read-only file cannot be made writable through a descriptor whose name has gone", async () => {
  const made = await setUp();
  const stored = linkToStore(made, "src/object");
  chmodSync(stored, 0o444);
  const { denials } = await expectOutcomes(made.cage, {
    'fd = os.open("src/object", os.O_RDONLY); os.unlink("src/object")': "ok",
    "os.fchmod(fd, 0o644)": "EACCES",
    'os.chmod("/proc/self/fd/%d" % fd, 0o644)': "EACCES",
    'own = os.open("src/main.c", os.O_RDONLY); os.unlink("src/main.c"); os.fchmod(own, 0o600)': "ok",
  });
  expect(statSync(stored).mode & 0o777).toBe(0o444);
  expect(denials).toMatchObject([{ operation: "metadata", rule: "linked-outside" }]);
});

test("a program that has been run does not take a change of its mode to its other names", async () => {
  const made = await setUp();
  const stored = linkToStore(made, "src/program", "#!/bin/sh\n");
  const result = await made.sh(
    "set -e; mv src/program tool; ./tool; chmod 700 tool; ./tool; echo : >>tool; stat -c %a tool",
  );
  expect(result.stdout).toBe("700\n");
  expect(stateOf(stored)).toMatchObject({ content: "#!/bin/sh\n", mode: 0o100755 });
});

test("a write for which no copy can be made is refused", async () => {
  const made = await setUp({ limits: { fileSize: 10_000 } });
  const stored = linkToStore(made, "src/large", "x".repeat(20_000));
  const { denials } = await expectOutcomes(made.cage, { 'open("src/large", "r+").write("y")': "EFBIG" });
  expect(readFileSync(stored, "utf8")).not.toContain("y");
  expect(denials).toMatchObject([{ operation: "write", rule: "linked-outside" }]);
  expect(readdirSync(`${made.project}/src`).toSorted()).toEqual(["large", "main.c"]);
});

/** Makes a file outside the project, with a hard link at `name` in it. Returns the path outside. */
function linkToStore({ home, project }, name, content = "old\n") {
  writeFiles(`${home}/store`, { [name]: content });
  linkSync(`${home}/store/${name}`, `${project}/${name}`);
  return `${home}/store/${name}`;
}

function stateOf(path) {
  const { mode, mtimeMs } = statSync(path);
  return { content: readFileSync(path, "utf8"), mode, mtimeMs };
}

/** `sh` runs in the clone. `git` and `project` are the original's. */
async function inClone() {
  const place = makeHome();
  // As git makes them.
  execFileSync("find", [`${place.project}/.git/objects`, "-type", "f", "-exec", "chmod", "444", "{}", "+"]);
  place.git("clone", "-q", ".", "../clone");
  return cageIn(place, {}, { cwd: `${place.home}/projects/clone` });
}
