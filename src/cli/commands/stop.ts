import { stopRun } from "../../index.js";
import { stateDirFrom } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import { print, printJson, STDERR, STDOUT } from "../shared/output.js";
import { killDescendants } from "../shared/process-tree.js";

export async function main(flags: Flags, [id = ""]: string[]): Promise<number> {
  const killProcesses = flags.force ? killDescendants : undefined;
  const { run, ended, forced } = await stopRun(await stateDirFrom(flags), id, { killProcesses });
  if (flags.json) {
    printJson({ ok: ended, run, forced });
  } else if (ended) {
    print(STDOUT, forced ? `Killed ${run.id}, which did not stop when told to` : `Stopped ${run.id}`);
  } else {
    const advice = forced ? `Look at process ${run.pid}.` : `Kill it with: runcage stop --force ${run.id}`;
    print(STDERR, `runcage: ${run.id} was told to stop, but has not ended yet. ${advice}`);
  }
  return ended ? 0 : 1;
}
