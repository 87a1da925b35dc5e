import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, watch } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { listRuns } from "../../../src/index.js";
import { CLI } from "../../support/cage.js";
import { makeHome } from "../../support/home.js";
import { seededRandom } from "../../support/random.js";
import { patchText, seeds, undoable } from "./support.js";
import { playThreeWriters } from "./three-writers.js";

const NAMES = ["a", "b", "src", "README", "'two words'", "$'odd\\xff'", "$'new\\nline'", `'"é\\'`];
/** What a patch can say of a tree: files with their executable bit, and links. */
const AS_GIT_SEES = `find . -path ./.git -prune -o -type l -printf '%p -> %l\\n' -o -type f -perm -u+x -print -o -false | sort
  find . -path ./.git -prune -o -type f -exec cksum {} + | sort`;

/** A script of file and git operations, of which many fail. No link leads out of the project. */
function randomScript({ below, pick }, length) {
  const path = () => `./${Array.from({ length: 1 + below(2) + below(2) }, () => pick(NAMES)).join("/")}`;
  const made = (command) => `p=${path()}; mkdir -p "\${p%/*}"; ${command}`;
  const operations = [
    () => made(`seq ${below(9)} ${below(40)} > "$p"`),
    () => made(`printf 'x\\r\\n${below(99)}' >> "$p"`),
    () => made(`printf '\\0\\1${below(99)}' > "$p"`),
    () => made(`rm -rf "$p"; ln -s ${pick(NAMES)} "$p"`),
    () => made(`rm -rf "$p"; mkdir "$p"`),
    () => made(`rm -rf "$p"; : > "$p"`),
    () => made(`ln ${path()} "$p"`),
    () => made(`mv -fT ${path()} "$p"`),
    () => `rm -rf ${path()}`,
    () => `chmod ${pick([700, 755, 775])} ${path()}`,
    () => `find . -path ./.git -prune -o -type f -name ${pick(NAMES)} -exec chmod ${pick([600, 644, 755])} {} +`,
    () => `git add ${pick(["-A", path()])}`,
    () => `git add -A; git commit -m ${below(99)}`,
    () => `git ${pick(["branch", "tag", "branch -D", "checkout -f", "checkout -B"])} topic${below(2)}`,
    () => `git ${pick(["stash", "reset --hard HEAD~", "gc --prune=now", "pack-refs --all", "status", "clean -fd"])}`,
  ];
  return `{ ${Array.from({ length }, () => pick(operations)()).join("\n")}\n} > /dev/null 2>&1 || true`;
}

function start({ project, env }, ...args) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd: project, env, stdio: "ignore" });
  return { child, closed: once(child, "close") };
}

test.each(seeds(10))("the patch gives the new tree, and undo the old tree and repository (seed %i)", async (seed) => {
  const random = seededRandom(seed);
  const { sh, undo, diff, everything, outside, root, env } = await undoable(randomScript(random, 30));
  const [before, copy] = [everything(), join(root, "copy")];
  // Hard links stay apart in the copy, as they do for git.
  outside(`cp -a --no-preserve=links . ${copy}`);
  // No patch can remove an empty directory, and git does not put a file in place of a directory that holds one.
  outside("find . -type d -empty -not -path './.git/*' -delete", copy);
  await sh(randomScript(random, 30));
  const after = everything();
  const input = await patchText(await diff());
  execFileSync("git", ["apply", "--allow-empty"], { cwd: copy, env, input, stdio: "pipe" });
  expect(outside(AS_GIT_SEES, copy)).toBe(outside(AS_GIT_SEES));
  const { savedAs, conflicts, kept } = await undo();
  expect([conflicts, kept]).toEqual([[], []]);
  expect(everything()).toBe(before);
  if (savedAs) await undo({ id: savedAs });
  expect(everything()).toBe(after);
});

test.each(seeds(10))(
  "of three writers, undo takes back the run's work alone, or names a conflict (seed %i)",
  async (seed) => {
    await playThreeWriters(seed, makeHome());
  },
);

test.each(seeds(5))("an undo that is killed at any moment can be run again (seed %i)", async (seed) => {
  const random = seededRandom(seed);
  const many = "for d in {1..8}; do mkdir many-$d; touch many-$d/{1..15}; done; chmod 555 many-[12]";
  const made = await undoable(`${randomScript(random, 20)}; ${many}`);
  const before = made.everything();
  const wreck = "rm -r many-[3-8]; touch many-3; mkdir -p new/{1..30}; for f in many-[12]/*; do echo x > $f; done";
  await made.sh(`${randomScript(random, 20)}; ${wreck}`);
  for (let kills = 0; kills < 2; kills++) {
    // From the first change on, since the start-up takes far longer than the work.
    const watcher = watch(made.project);
    const { child, closed } = start(made, "undo");
    await Promise.race([once(watcher, "change"), closed]);
    await sleep(random.below(25));
    child.kill("SIGKILL");
    await closed;
    watcher.close();
  }
  expect((await made.undo()).conflicts).toEqual([]);
  expect(made.everything()).toBe(before);
});

test.each(seeds(5))("a run whose supervisor is killed at any moment can be undone (seed %i)", async (seed) => {
  const random = seededRandom(seed);
  const made = await undoable(randomScript(random, 20));
  const before = made.everything();
  const { child, closed } = start(
    made,
    "run",
    "--scope",
    "off",
    "--undo",
    "--",
    "bash",
    "-c",
    randomScript(random, 20),
  );
  await vi.waitFor(() => expect(existsSync(join(made.stateDir, "snapshots"))).toBe(true), {
    timeout: 60_000,
    interval: 2,
  });
  await Promise.race([sleep(random.below(400)), closed]);
  child.kill("SIGKILL");
  await closed;
  await vi.waitFor(async () => expect(await listRuns(made.stateDir)).toEqual([]), 60_000);
  // Without a record, the command had not started.
  await made.undo({ force: true }).catch((error) => expect(error.code).toBe("RUN_NOT_FOUND"));
  expect(made.everything()).toBe(before);
  await made.sh("rm -rf src README");
  await made.undo();
  expect(made.everything()).toBe(before);
});
