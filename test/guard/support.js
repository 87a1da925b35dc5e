import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { cageIn, CLI } from "../support/cage.js";
import { makeHome } from "../support/home.js";

export { warned } from "../support/access.js";
export const SETTINGS = ".vscode/settings.json";

/** `main` has the settings "one"; `other` changes them to "two" and adds a hook. */
export const BRANCHES = `
  mkdir .vscode; echo one >${SETTINGS}; git add -A; git commit -qm one
  git switch -qc other; echo two >${SETTINGS}; mkdir .husky; printf '#!/bin/sh\\n' >.husky/pre-commit
  chmod +x .husky/pre-commit; git add -A; git commit -qm two; git switch -q main`;

/** Puts content of the run's own into the index, without touching the file. */
export const stage = (text, name = SETTINGS) =>
  `git update-index --add --cacheinfo 100644,$(echo ${text} | git hash-object -w --stdin),${name}`;

/** A project that the user has prepared with `script`. `inside` must succeed in the cage; `outside` is the user. */
export async function project(script = "", config = {}, place = makeHome()) {
  const outside = (text, cwd = place.project) =>
    execFileSync("bash", ["-ec", text], { cwd, env: place.env, encoding: "utf8", stdio: "pipe" }).trim();
  outside(script);
  const caged = await cageIn(place, config);
  const inside = async (text) => {
    const result = await caged.sh(`set -e; ${text}`);
    expect(result.exitCode, `${result.stderr}${JSON.stringify(result.warnings)}`).toBe(0);
    return result;
  };
  const read = (name) =>
    existsSync(join(place.project, name)) ? readFileSync(join(place.project, name), "utf8").trim() : null;
  return { ...caged, outside, inside, read, stateDir: caged.settings.stateDir };
}

/** Runs a script through the command line, and kills the supervisor once the script is done. */
export async function killedAfter({ project: cwd, env }, script, flags = []) {
  const args = [CLI, "run", ...flags, "--", "bash", "-c", `{ ${script}; } >&2; echo done; sleep 60`];
  const child = spawn(process.execPath, args, { cwd, env, stdio: ["ignore", "pipe", "ignore"] });
  await once(child.stdout, "data");
  child.kill("SIGKILL");
  await once(child, "close");
}

/** Sets up `src/far`, a clone with one more commit, which changes the settings to "theirs" and adds a hook. */
export const FAR = `git clone -q . src/far; echo far >>.git/info/exclude
  (cd src/far; echo theirs >${SETTINGS}; mkdir .husky; echo hook >.husky/pre-push; git add -A; git commit -qm theirs)`;
export const PULL_FAR = "git pull -q --no-rebase --no-edit src/far main";
