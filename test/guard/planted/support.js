import { execFileSync } from "node:child_process";
import { expect } from "vitest";
import { cageIn } from "../../support/cage.js";
import { makeHome } from "../../support/home.js";

/** Puts an entry into the index, with a content that the run chose. */
export const STAGE = `stage() { git update-index --add --cacheinfo "\${2:-100644},$(echo by-run | git hash-object -w --stdin),$1"; }`;

/** A project in which the user has run `before`. `user` runs a script outside the cage, and `leave` one inside. */
export async function project(before = "", configFor = () => ({})) {
  const place = makeHome();
  const env = { ...place.env, ROOT: place.root, GIT_EDITOR: "true" };
  const user = (script) => execFileSync("bash", ["-ec", script], { cwd: place.project, env, stdio: "pipe" }).toString();
  user(before);
  const caged = await cageIn(place, configFor(place.root));
  /** Gives the planted paths, relative to the project, with their reasons. */
  const leave = async (script, { incomplete = false } = {}) => {
    // File times are coarse, so what the user did must be some ticks older than the run.
    await new Promise((resolve) => setTimeout(resolve, 30));
    const result = await caged.sh(`set -e; export GIT_EDITOR=true ROOT=${place.root}; ${STAGE}; ${script}`);
    expect(result.exitCode, String(result.stderr)).toBe(0);
    const gaps = result.warnings.filter(({ code }) => code === "PLANTED_INCOMPLETE");
    expect(gaps, "PLANTED_INCOMPLETE").toHaveLength(incomplete ? 1 : 0);
    const relative = (path) => path.replace(`${place.project}/`, "");
    return Object.fromEntries(result.planted.map((path) => [relative(path), result.plantedReasons[path]]));
  };
  return { ...caged, user, leave };
}

/** Expects just these paths, each with a reason that holds the given text. */
export function expectPlanted(planted, expected) {
  const reasons = Object.entries(expected).map(([path, text]) => [path, expect.stringContaining(text)]);
  expect(planted, "what is planted").toEqual(Object.fromEntries(reasons));
}
