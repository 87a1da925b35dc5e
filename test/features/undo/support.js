import { execFileSync, spawnSync } from "node:child_process";
import { expect } from "vitest";
import { diff, undo } from "../../../src/index.js";
import { cageIn } from "../../support/cage.js";
import { makeHome } from "../../support/home.js";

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
    undo: (options) => undo(stateDir, { cwd, ...options }),
    diff: (options) => diff(stateDir, { cwd, ...options }),
    /** Names, types, modes, link targets and contents, less `.git`. */
    tree: (directory) => outside(treeScript("-path ./.git -prune -o"), directory),
    /** The same with `.git`, less the index, and what that stages. */
    everything: () => outside(`${treeScript("-path ./.git/index -o")}; git ls-files -s`),
    stored: (text) => spawnSync("grep", ["-rqaF", text, `${stateDir}/snapshots`]).status === 0,
  };
}

export async function patchText(changes) {
  const pieces = [];
  for await (const piece of changes.patch()) pieces.push(piece);
  return Buffer.concat(pieces);
}

function treeScript(skip) {
  return `find . ${skip} -printf '%p %y %m %l\\n' | sort; find . ${skip} -type f -exec cksum {} + | sort`;
}
