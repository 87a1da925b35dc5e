import { listRuns } from "../../index.js";
import { stateDirFrom } from "../config.js";
import type { Flags } from "../flags.js";
import { type Cell, printJson, printTable, STDOUT } from "../output.js";

export async function main(flags: Flags): Promise<number> {
  const runs = await listRuns(await stateDirFrom(flags));
  if (flags.json) {
    printJson(runs);
  } else {
    const heading = ["ID", "STARTED", "PID", "PROFILE", "COMMAND", "WORKSPACE"].map((title): Cell => [title, "bold"]);
    const rows = runs.map((run) => [
      run.id,
      run.startedAt,
      String(run.pid),
      run.profile,
      run.command ?? "-",
      run.workspace,
    ]);
    printTable(STDOUT, [heading, ...rows]);
  }
  return 0;
}
