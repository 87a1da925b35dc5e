// reftable needs a newer git than most systems have. RUNCAGE_TEST_CURRENT_GIT names the directory in which one lies.
import { test } from "vitest";
import { execFileSync } from "node:child_process";
import { makeHome } from "../../../support/home.js";
import { testUndoInGit } from "../git-cases.js";
import { seeds } from "../support.js";
import { playThreeWriters } from "../three-writers.js";

const bin = process.env.RUNCAGE_TEST_CURRENT_GIT;
if (!bin) throw new Error("Set RUNCAGE_TEST_CURRENT_GIT to a directory with git 2.46 or later, as .ci/run does.");

function makeReftableHome() {
  const place = makeHome();
  const env = { ...place.env, PATH: `${bin}:${place.env.PATH}` };
  execFileSync(`${bin}/git`, ["refs", "migrate", "--ref-format=reftable"], { cwd: place.project, env });
  return { ...place, env };
}

testUndoInGit(makeReftableHome);

test.each(seeds(10))(
  "of three writers, undo takes back the run's work alone, or names a conflict (seed %i)",
  async (seed) => {
    await playThreeWriters(seed, makeReftableHome());
  },
);
