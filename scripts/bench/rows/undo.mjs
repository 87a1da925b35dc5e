import { join } from "node:path";
import { boundLine, timeLine } from "../table.mjs";
import { medians } from "../timing.mjs";
import { CLI, makeTree } from "../world.mjs";

/** What the two snapshots add to a run in an unchanged project of 100,000 committed files. */
export async function measure({ world, rounds }) {
  const { project, sh, exec } = world();
  makeTree(join(project, "packages"), 100_000, (at) => `${at % 1000}\n`);
  sh("git add -A; git -c gc.auto=0 commit -qm packages; git gc -q; sleep 1; git status");
  const run = (...options) => [process.execPath, CLI, "run", "--scope", "off", ...options, "--", "true"];
  const first = await medians({ undo: () => exec(run("--undo")) }, 1, { warmUp: 0 });
  const ms = await medians(
    {
      plain: () => exec(run()),
      undo: () => exec(run("--undo")),
      // Without the option git may rewrite its index, and the project would not be unchanged.
      status: () => exec(["git", "--no-optional-locks", "status"]),
    },
    rounds(9),
  );
  const printPeak = 'process.on("exit", () => console.log(process.resourceUsage().maxRSS))';
  const peakKib = await exec(run("--undo").toSpliced(1, 0, "--import", `data:text/javascript,${printPeak}`));
  return [
    timeLine("what --undo adds, 100,000 unchanged files", ms.undo - ms.plain, ["git status", ms.status], 3),
    timeLine("the first run with --undo there", first.undo, ["a later one", ms.undo]),
    boundLine("peak memory of such a run", Number(peakKib) / 1024, 200, "MB"),
  ];
}
