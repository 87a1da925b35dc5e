import { stopRun } from "../../index.js";
import { stateDirFrom } from "../config.js";
import type { Flags } from "../flags.js";
import { print, printJson, STDERR, STDOUT } from "../output.js";

export async function main(flags: Flags, [id = ""]: string[]): Promise<number> {
  const { run, ended } = await stopRun(await stateDirFrom(flags), id);
  if (flags.json) printJson({ ok: ended, run });
  else if (ended) print(STDOUT, `Stopped ${run.id}`);
  else print(STDERR, `runcage: ${run.id} was told to stop, but has not ended yet. Look at process ${run.pid}.`);
  return ended ? 0 : 1;
}
