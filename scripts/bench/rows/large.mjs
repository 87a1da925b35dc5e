import { join } from "node:path";
import { timeLine } from "../table.mjs";
import { medians } from "../timing.mjs";
import { CLI, makeTree } from "../world.mjs";

/** The cold start again, with 100,000 files in the project, which under `tools` is part of the readable home. */
export async function measure({ world, rounds }) {
  const [small, large] = [world("small"), world("large")];
  makeTree(join(large.project, "packages"), 100_000);
  const cases = {
    "100,000 files in the project": [],
    "100,000 files in the home, tools": ["--profile", "tools", "--scope", "off"],
  };
  const lines = [];
  for (const [work, options] of Object.entries(cases)) {
    const argv = [process.execPath, CLI, "run", ...options, "--", "true"];
    const ms = await medians({ small: () => small.exec(argv), large: () => large.exec(argv) }, rounds(9));
    lines.push(timeLine(work, ms.large, ["small", ms.small], 2));
  }
  return lines;
}
