import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { expect } from "vitest";
import { diff, undo } from "../../../src/index.js";
import { cageIn, rounds } from "../../support/cage.js";
import { makeHome } from "../../support/home.js";

const GIT_STATE = `git for-each-ref; git symbolic-ref -q HEAD || git rev-parse HEAD; git stash list --format='%H %gs'
  git ls-files -s; git fsck --no-dangling --no-reflogs 2>/dev/null`;

/** A project, prepared by a script outside the cage, and a cage that takes snapshots of it. */
export async function undoable(prepare = "", config = {}, place = makeHome()) {
  const outside = (script, cwd = place.project) =>
    execFileSync("bash", ["-ec", script], { cwd, env: place.env, encoding: "latin1", stdio: "pipe" });
  outside(prepare);
  const made = await cageIn(place, { undo: true, ...config });
  const { stateDir } = made.settings;
  const cwd = place.project;
  return {
    ...made,
    stateDir,
    outside,
    /** Runs a script that has to succeed, and gives its result. */
    async run(script) {
      const result = await made.sh(`set -e; ${script}`);
      expect(result.stderr + result.exitCode).toBe("0");
      return result;
    },
    /** Runs a script outside while a run waits. */
    async meanwhile(script, inside = "true") {
      const live = await made.cage.spawn(["bash", "-c", `read line; ${inside}`]);
      outside(script);
      live.stdin.end("go\n");
      return live.result;
    },
    /** Has a run do a script, and runs another outside before that run ends. */
    async afterwards(inside, script) {
      const live = await made.cage.spawn(["bash", "-ec", `{ ${inside}; } >&2; echo done; read line`]);
      await once(live.stdout, "data");
      outside(script);
      live.stdin.end("go\n");
      return live.result;
    },
    undo: (options) => undo(stateDir, { cwd, ...options }),
    diff: (options) => diff(stateDir, { cwd, ...options }),
    /** Names, types, modes, link targets and contents, less `.git`. */
    tree: (directory) => outside(treeScript("-path ./.git -prune -o"), directory),
    /** The same with what the repository means: its refs, its stash, what is staged, and that no object is missing. */
    everything: () => outside(`${treeScript("-path ./.git -prune -o")}; ${GIT_STATE}`),
    stored: (text) => spawnSync("grep", ["-rqaF", text, `${stateDir}/snapshots`]).status === 0,
  };
}

/** RUNCAGE_TEST_SEED sets the first, and RUNCAGE_TEST_SEEDS how many. */
export function seeds(count) {
  const { RUNCAGE_TEST_SEED = 1, RUNCAGE_TEST_SEEDS = rounds(count) } = process.env;
  return Array.from({ length: Number(RUNCAGE_TEST_SEEDS) }, (_, at) => Number(RUNCAGE_TEST_SEED) + at);
}

export async function patchText(changes) {
  const pieces = [];
  for await (const piece of changes.patch()) pieces.push(piece);
  return Buffer.concat(pieces);
}

function treeScript(skip) {
  return `find . ${skip} -printf '%p %y %m %l\\n' | sort; find . ${skip} -type f -exec cksum {} + | sort`;
}
