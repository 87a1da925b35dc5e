import { execFileSync } from "node:child_process";
import { expect } from "vitest";
import { cageIn } from "../../support/cage.js";
import { makeHome } from "../../support/home.js";

const START = `rm -rf .git; git init -qb main; mkdir -p lib; echo one > a; echo two > lib/b; echo true > tool; chmod +x tool
  printf '.env\\nbuild/\\n' > .gitignore; git add -A; git commit -qm start`;
const WHO = { NAME: "Dev", EMAIL: "dev@example.invalid" };
const IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => Object.entries(WHO).map(([key, value]) => [`GIT_${role}_${key}`, value])),
);

/** A repository, changed by a script outside the cage, and a cage that makes checkouts of it. */
export async function withRepository(prepare = "", config = { profile: "tools" }) {
  const place = makeHome();
  const env = { ...place.env, ...IDENTITY };
  const outside = (script, cwd = place.project, input = "") =>
    execFileSync("bash", ["-ec", script], { cwd, env, input, encoding: "utf8", stdio: "pipe" });
  outside(`${START}; ${prepare}`);
  const made = await cageIn(place, config);
  return {
    ...made,
    outside,
    stateDir: made.settings.stateDir,
    checkout: (more) => made.cage.checkout({ repo: place.project, ...more }),
    /** Runs a script that has to succeed, and gives its output. */
    async inside(checkout, script) {
      const { stdout, stderr, exitCode } = await made.sh(`set -e; ${script}`, { checkout, env: IDENTITY });
      expect(exitCode, stderr).toBe(0);
      return stdout;
    },
  };
}

export function failure(code, text) {
  return { code, message: expect.stringContaining(text) };
}
