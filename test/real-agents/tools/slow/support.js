import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { NPM_TOOLS } from "../../../support/agent-clis.js";
import { cageIn } from "../../../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../../../support/home.js";

export const PATIENCE_MS = 240_000;
export const MODULES = join(NPM_TOOLS, "node_modules");

/** A project with `files` beside its `.env`. `outside` and `inside` run a script that must succeed, and give its output. */
export function projectWith(files, moreEnv = {}) {
  const made = makeHome();
  const place = { ...made, env: { ...made.env, PATH: `${MODULES}/.bin:${made.env.PATH}`, ...moreEnv } };
  writeFiles(place.project, files);
  return {
    ...place,
    async outside(script) {
      const running = promisify(execFile)("bash", ["-ec", script], { cwd: place.project, env: place.env });
      return (await running.catch((error) => expect.fail(`${error.message}${error.stdout}`))).stdout;
    },
    async inside(script, config = {}, options = {}) {
      const { sh } = await cageIn(place, config, options);
      const { stdout, stderr, exitCode, denials, warnings } = await sh(`set -e; ${script}`);
      const refused = denials.map(({ operation, target }) => `${operation} ${target}`).join("\n");
      expect(exitCode, `${stdout}${stderr}${refused}`).toBe(0);
      expect(stdout + stderr).not.toContain(SECRET);
      expect(warnings.filter(({ code }) => /ECOSYSTEM|STORE/.test(code))).toEqual([]);
      return stdout;
    },
  };
}
