import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cageIn, CLI } from "../../support/cage.js";
import { makeHome } from "../../support/home.js";
import { BRANCHES, killedAfter, project, SETTINGS, stage, warned } from "../support.js";

/** Leaves the index alone, so that only the record of commits knows of it. */
const SIDE_BRANCH = `export GIT_INDEX_FILE=$PWD/src/index; git read-tree HEAD; ${stage("by-run")}
  git branch side $(git commit-tree -p HEAD -m x $(git write-tree)); unset GIT_INDEX_FILE; rm src/index`;
const TRY_SIDE = "git restore -s side .vscode";

const directoryOf = ({ stateDir, project: root }) => `${stateDir}/history/${statSync(root).ino}`;
const filesOf = (place) => readdirSync(directoryOf(place)).map((name) => `${directoryOf(place)}/${name}`);

test("runs that overlap in two projects with one inode number leave each user's commits the user's", () => {
  const { root, home, env } = makeHome();
  const script = `run() { setpriv --inh-caps -all --ambient-caps -all node "$0" run -- bash -ec "$1"; }
    for name in a b; do
      mkdir ~/projects/$name; mount -t tmpfs -o mode=700 none ~/projects/$name; cd ~/projects/$name; mkdir src; git init -q -b main
      echo $name-one >.envrc; git add -A; git commit -qm one; git switch -qc other; echo $name-two >.envrc; git commit -qam two
      git switch -q main; stat -c %i .
    done
    cd ~/projects/a; run 'touch src/ready; until [ -e src/go ]; do sleep 0.02; done' &
    until [ -e src/ready ]; do kill -0 $!; sleep 0.02; done
    cd ~/projects/b; run 'git commit -q --allow-empty -m by-run'; touch ../a/src/go; wait $!
    for name in a b; do cd ~/projects/$name; run 'git switch -q other'; cat .envrc; done`;
  const args = ["--user", "--map-current-user", "--keep-caps", "--mount", "bash", "-ec", script, CLI];
  const { stdout, stderr } = spawnSync("unshare", args, { cwd: root, env: { ...env, HOME: home }, encoding: "utf8" });
  const [inode, ...rest] = stdout.trim().split("\n");
  expect(rest, stderr).toEqual([inode, "a-two", "b-two"]);
});

test("the record follows a project that is renamed", async () => {
  const place = await project(BRANCHES);
  await place.inside(SIDE_BRANCH);
  const renamed = `${place.project}-renamed`;
  renameSync(place.project, renamed);
  const { sh } = await cageIn({ ...place, project: renamed });
  const { stdout } = await sh(`${TRY_SIDE}; cat ${SETTINGS}; git restore -s other .vscode; cat ${SETTINGS}`);
  expect(stdout).toBe("one\ntwo\n");
});

test("a record in lines, filed by the inode alone, still counts, also beside newer ones", async () => {
  const place = await project(`${BRANCHES}; ${SIDE_BRANCH}`);
  mkdirSync(directoryOf(place), { recursive: true });
  writeFileSync(
    `${directoryOf(place)}/brought`,
    `\ncommit ${place.outside("git rev-parse side")}\n\nblob ${"1".repeat(40)}\n`,
  );
  for (const run of ["first", "second"]) {
    const result = await place.inside(`git commit -q --allow-empty -m ${run}; ${TRY_SIDE}`);
    expect([place.read(SETTINGS), warned(result, "STATE_DAMAGED")], run).toEqual(["one", undefined]);
  }
  await place.inside("git restore -s other .vscode");
  expect(place.read(SETTINGS)).toBe("two");
});

test("a killed run's marker that names no project still counts", async () => {
  const place = await project(BRANCHES);
  await killedAfter(place, SIDE_BRANCH);
  const [marker] = filesOf(place);
  const { named, shallow } = JSON.parse(readFileSync(marker, "utf8"));
  writeFileSync(marker, JSON.stringify({ named, shallow }));
  await place.inside(`${TRY_SIDE}; grep -q one ${SETTINGS}; git restore -s other .vscode; grep -q two ${SETTINGS}`);
});

test.each([
  ["cut short", (file) => writeFileSync(file, readFileSync(file).subarray(0, 60))],
  ["emptied", (file) => writeFileSync(file, "")],
  [
    "in lines and cut short",
    (file, directory) => {
      rmSync(file);
      writeFileSync(`${directory}/brought`, "\ncommit 12ab");
    },
  ],
  [
    "replaced with its directory",
    (_, directory) => {
      rmSync(directory, { recursive: true });
      writeFileSync(directory, "x");
    },
  ],
])("with a record that was %s, a run's commits stay a run's, and the user's next are the user's", async (_, damage) => {
  const place = await project(BRANCHES);
  const { inside, outside, read } = place;
  await inside(SIDE_BRANCH);
  damage(filesOf(place)[0], directoryOf(place));
  const first = await inside(TRY_SIDE);
  expect(read(SETTINGS), "in the first run").toBe("one");
  expect(warned(first, "STATE_DAMAGED")).toContain("history");
  await inside(TRY_SIDE);
  expect(read(SETTINGS), "in the second run").toBe("one");
  outside(`git switch -qc new; echo three >${SETTINGS}; git commit -qam three; git switch -q main`);
  await inside("git restore -s new .vscode");
  expect(read(SETTINGS)).toBe("three");
});

test("with a damaged marker, the commits of its run stay a run's", async () => {
  const place = await project(BRANCHES);
  await killedAfter(place, SIDE_BRANCH);
  writeFileSync(filesOf(place)[0], '{"named":');
  for (const run of ["first", "second"]) {
    await place.inside(TRY_SIDE);
    expect(place.read(SETTINGS), run).toBe("one");
  }
});
