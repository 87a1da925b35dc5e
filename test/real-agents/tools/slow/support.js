import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { serve } from "../../../core/net/fixture.js";
import { CONDA_TOOLS, NPM_TOOLS } from "../../../support/agent-clis.js";
import { cageIn } from "../../../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../../../support/home.js";

export const PATIENCE_MS = 240_000;
export const MODULES = join(NPM_TOOLS, "node_modules");
export const MANAGERS = join(NPM_TOOLS, "managers/node_modules");

const HOME_STATE = `find ~ -path ~/projects -prune -o -path ~/.local/state/runcage -prune -o ! -type d -printf '%p %m %s %T@ %l\\n'`;

export const fromConda = (...names) => Object.fromEntries(names.map((name) => [name, `${CONDA_TOOLS}/bin/${name}`]));

/**
 * A project whose user has `programs` in ~/.local/bin. Here `inside` has the default settings, and requires that the run
 * changes none of the user's files outside the project.
 */
export function projectUsing(programs, files = {}, env = {}) {
  const place = projectWith(files, env);
  const bin = `${place.home}/.local/bin`;
  mkdirSync(bin, { recursive: true });
  for (const [name, path] of Object.entries(programs)) symlinkSync(path, `${bin}/${name}`);
  place.env.PATH = `${bin}:${place.env.PATH}`;
  return {
    ...place,
    async inside(script, config = {}) {
      const before = await place.outside(HOME_STATE);
      const output = await place.inside(script, { dotenv: {}, ...config });
      expect(await place.outside(HOME_STATE)).toBe(before);
      return output;
    },
  };
}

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

/** Serves the files beneath a directory. */
export async function serveFiles(directory) {
  const served = await serve(({ url }, response) => {
    try {
      response.end(readFileSync(directory + url));
    } catch {
      response.writeHead(404).end();
    }
  });
  return { ...served, host: `127.0.0.1:${served.port}` };
}
